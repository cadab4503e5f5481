"""Keeps pyarrow from importing pandas, which costs 0.3 s, merely to see whether a value is a pandas object.

pyarrow looks for pandas once and remembers the answer. It is told that there is none, and is made to look
again when the program imports pandas itself.
"""

import importlib.util
import sys
import threading
from importlib.machinery import ModuleSpec
from types import ModuleType

import pyarrow as pa


class _PandasFinder:
    def __init__(self) -> None:
        self.asking = threading.local()

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        asker = getattr(self.asking, "who", None)
        if name != "pandas" or asker == "finder":
            return None
        if asker == "pyarrow":
            raise ModuleNotFoundError("pandas is not imported yet", name=name)
        self.asking.who = "finder"
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.asking.who = None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_tell_pyarrow(module: ModuleType) -> None:
                execute(module)
                _ = pa.lib._pandas_api.pd

            spec.loader.exec_module = execute_and_tell_pyarrow  # type: ignore[method-assign]
        return spec


def install() -> None:
    if "pandas" in sys.modules or not hasattr(pa.lib, "_pandas_api"):
        return
    finder = _PandasFinder()
    sys.meta_path.insert(0, finder)
    finder.asking.who = "pyarrow"
    _ = pa.lib._pandas_api.have_pandas
    finder.asking.who = None

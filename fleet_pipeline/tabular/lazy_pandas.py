"""Keeps pyarrow from importing pandas, which costs 0.3 s, merely to see whether a value is a pandas object.

pyarrow looks for pandas once and remembers the answer. It is told that there is none, and is introduced
to pandas if the program later imports that itself.
"""

import functools
import importlib.util
import sys
import threading
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np
import pyarrow as pa


def install() -> None:
    if "pandas" in sys.modules or not hasattr(pa.lib, "_pandas_api"):
        return
    finder = _PandasFinder()
    sys.meta_path.insert(0, finder)
    finder.asking.who = "pyarrow"
    try:
        # Inferring a type makes both pyarrow's Python half and its C++ half look.
        pa.array([0])
    finally:
        finder.asking.who = None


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

            def execute_and_introduce(module: ModuleType) -> None:
                execute(module)
                _introduce(module)

            spec.loader.exec_module = execute_and_introduce  # type: ignore[method-assign]
        return spec


def _introduce(pandas: ModuleType) -> None:
    # The Python half looks again when it is asked for pandas outright.
    _ = pa.lib._pandas_api.pd
    # The C++ half never does, so pandas' markers for a missing value must reach it as None.
    convert = pa.array

    def known(value: Any) -> Any:
        return None if value is pandas.NA or value is pandas.NaT else value

    @functools.wraps(convert)
    def array(obj: Any, *args: Any, **options: Any) -> Any:
        if isinstance(obj, pandas.Series | pandas.Index) and obj.dtype == object:
            obj, options = obj.to_numpy(), {"from_pandas": True} | options
        if options.get("from_pandas"):
            if isinstance(obj, list | tuple):
                obj = list(map(known, obj))
            elif isinstance(obj, np.ndarray) and obj.dtype == object:
                obj = np.frompyfunc(known, 1, 1)(obj)
        return convert(obj, *args, **options)

    pa.array = array

"""The `fleet-pipeline` command. Its modules import the core only inside the command that uses it."""

import gc
import os
import sys
from typing import NoReturn


def main() -> NoReturn:
    """Run one command as a whole process."""
    # NumPy would start a thread per core for linear algebra, which nothing here uses.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]

    from fleet_pipeline.cli.app import run

    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)

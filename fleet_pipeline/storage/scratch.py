"""Working folders that don't outlive their process for long, however it ends."""

import fcntl
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from fleet_pipeline.errors import SetupError, disk_outages


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold a lock that the system releases when the process dies."""
    with path.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    folder = parent / secrets.token_hex(8)
    with ExitStack() as stack:
        try:
            with disk_outages():
                parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                # The guard keeps a sweep from seeing a lock file that is made but not yet held.
                with locked(parent / "guard"):
                    _sweep(parent)
                    stack.enter_context(locked(folder.with_suffix(".lock")))
                stack.callback(_remove, folder)
                folder.mkdir()
        except OSError as error:
            raise SetupError(f"Can't make a working folder in {parent}: {error.strerror}.") from error
        yield folder


def _sweep(parent: Path) -> None:
    for lock in parent.glob("*.lock"):
        with suppress(BlockingIOError, PermissionError), locked(lock, wait=False):
            _remove(lock.with_suffix(""))


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        folder.with_suffix(".lock").unlink(missing_ok=True)

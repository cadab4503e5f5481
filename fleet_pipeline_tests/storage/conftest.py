import itertools

import pytest

from fleet_pipeline.settings import Settings
from fleet_pipeline.storage import open_storage


@pytest.fixture
def open_with(tmp_path):
    def open_with(environment, **changes):
        home = {"FLEET_HOME": str(tmp_path / "home")}
        return open_storage(Settings.from_environment(home | environment | changes))

    return open_with


@pytest.fixture
def north(storage):
    container = storage.container("north")
    container.create()
    return container


@pytest.fixture
def local(tmp_path):
    """Makes a local file of the given bytes."""
    numbers = itertools.count()

    def local(content=b"a,b\r\n1,2\r\n"):
        path = tmp_path / f"local_{next(numbers)}.csv"
        path.write_bytes(content)
        return path

    return local


@pytest.fixture
def read(tmp_path):
    def read(container, name, version=None):
        container.download(name, tmp_path / "downloaded", version)
        return (tmp_path / "downloaded").read_bytes()

    return read

"""Google Cloud Storage, on gcp-storage-emulator."""

import logging
import re
import sys

import pytest

from fleet_pipeline.errors import Outage, SetupError


@pytest.fixture
def storage(open_with, gcs_environment):
    return open_with(gcs_environment)


def test_every_write_and_read_carries_its_precondition(north, local, read, caplog):
    """The emulator ignores preconditions, so all that can be shown is that Google would be sent them."""
    caplog.set_level(logging.DEBUG, "urllib3")

    def preconditions(action):
        caplog.clear()
        action()
        return set(re.findall(r"ifGenerationMatch=(\d+)", caplog.text))

    assert preconditions(lambda: north.upload("a.csv", local())) == {"0"}
    assert preconditions(lambda: north.copy(north, "a.csv", "archive/a.csv")) == {"0"}
    version = next(north.list_root()).version
    assert preconditions(lambda: read(north, "a.csv", version)) == {version}
    assert preconditions(lambda: north.label("a.csv", version, {"status": "held"})) == {version}
    assert preconditions(lambda: north.delete("a.csv", version)) == {version}


def test_containers_lie_under_the_prefix(storage, open_with, gcs_environment, local):
    url = gcs_environment["FLEET_STORAGE_URL"] + "/landing/fleet/"
    north = open_with(gcs_environment, FLEET_STORAGE_URL=url).container("north")
    north.upload("a.csv", local(), {"status": "held"})
    assert north.location == f"{url}north"
    assert [entry.name for entry in north.list_root()] == ["a.csv"]
    assert storage.bucket.get_blob("landing/fleet/north/a.csv").metadata == {"status": "held"}


def test_a_missing_bucket_is_named(open_with, gcs_environment):
    north = open_with(gcs_environment, FLEET_STORAGE_URL="gs://no-such-bucket").container("north")
    for action in (north.create, lambda: list(north.list_root())):
        with pytest.raises(SetupError, match="bucket no-such-bucket does not exist"):
            action()


def test_an_outage_is_worth_retrying(north, local, gcs):
    north.upload("a.csv", local())
    gcs.stop()
    try:
        with pytest.raises(Outage, match="Can't reach"):
            list(north.list_root())
    finally:
        gcs.start()
    assert [entry.name for entry in north.list_root()] == ["a.csv"]


def test_a_missing_client_says_what_to_install(open_with, monkeypatch):
    monkeypatch.delitem(sys.modules, "fleet_pipeline.storage.gcs", raising=False)
    monkeypatch.setitem(sys.modules, "google.cloud.storage", None)
    with pytest.raises(SetupError, match="--extra gcp"):
        open_with({"FLEET_STORAGE_URL": "gs://bucket"})

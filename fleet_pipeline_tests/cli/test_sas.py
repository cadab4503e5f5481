import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests

from fleet_pipeline_tests.cli.conftest import DEFECTS, write


@pytest.fixture
def created(cli, configure, azure_environment):
    configure(azure_environment)
    return cli("project", "create", "north")


def url_in(outcome):
    [url] = [line for line in outcome.lines if line.startswith("http")]
    return url


def can_upload(url):
    blob = url.replace("?", "/defects_1.csv?")
    return requests.put(blob, data=DEFECTS, headers={"x-ms-blob-type": "BlockBlob"}, timeout=60).ok


def test_the_command_that_create_prints_delivers_a_file_and_its_token_is_kept_nowhere(cli, created):
    [command] = [line for line in created.lines if line.startswith("FILE=")]
    file = write("defects_1.csv", DEFECTS)

    subprocess.run(command.replace("export.csv", file), shell=True, check=True)

    assert cli("status", "--json").json["projects"][0]["waiting"] == [file]
    signature = url_in(created).partition("sig=")[2].partition("&")[0]
    assert not any(signature.encode() in path.read_bytes() for path in Path().rglob("*") if path.is_file())


def test_rotating_ends_the_old_url_and_revoking_the_new_one(cli, created):
    rotated = cli("project", "sas", "rotate", "north", "--days", 30, "--json").json
    assert (can_upload(url_in(created)), can_upload(rotated["url"])) == (False, True)
    assert (datetime.fromisoformat(rotated["expires_at"]) - datetime.now(UTC) + timedelta(hours=1)).days == 30

    cli("project", "sas", "revoke", "north")
    assert not can_upload(rotated["url"])

    assert can_upload(url_in(cli("project", "sas", "issue", "north")))


def test_neither_creating_again_nor_issuing_again_ends_a_working_url(cli, created):
    assert "sig=" not in cli("project", "create", "north").out
    assert "sas rotate north" in cli("project", "sas", "issue", "north", expect=2).err
    assert can_upload(url_in(created))


def test_status_gives_notice_of_a_url_that_is_about_to_end(cli, created):
    cli("status", "--check")

    cli("project", "sas", "rotate", "north", "--days", 13)

    assert "`project sas rotate north`" in cli("status", "--check", expect=1).out


def test_only_a_senders_container_gets_a_url(cli, created):
    assert "no project" in cli("project", "sas", "issue", "pipeline-originals", expect=2).err
    assert "lease-acme" in cli("project", "sas", "issue", "lease-acme", expect=2).err


def test_without_the_account_key_the_command_says_that_it_is_needed(
    cli, configure, azure_environment, created, monkeypatch
):
    # The real credential would look for a token beyond this machine.
    monkeypatch.setattr(
        "azure.identity.DefaultAzureCredential", lambda: SimpleNamespace(get_token=pytest.fail)
    )
    secure = azure_environment["FLEET_STORAGE_URL"].replace("http:", "https:")
    configure({"FLEET_AZURE_CREDENTIAL": "entra", "FLEET_STORAGE_URL": secure})

    assert "account key is needed" in cli("project", "sas", "rotate", "north", expect=2).err


def test_a_folder_has_no_upload_url(cli):
    assert "URL" not in cli("project", "create", "north").out
    assert "Only Azure" in cli("project", "sas", "issue", "north", expect=2).err

"""Runs the command line: in this process, which is quick, or as a process where that is the point."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from fleet_pipeline.cli.app import run

PROGRAM = str(Path(sys.executable).parent / "fleet-pipeline")
MOUNTS = (
    "external_system_id,vehicle_number,component_serial_number,product_group_code,slot_position,"
    "mounted_at,dismounted_at,last_updated"
)
DEFECTS = "external_system_id,vehicle_number,reported_at,description,last_updated"
READINGS = "vehicle_number,reading_date,odometer_km,last_updated"
CLEANINGS = "external_system_id,vehicle_number,cleaned_at,toilet_emptied,last_updated"


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def records(self):
        return [json.loads(line) for line in self.out.split("\n") if line]

    @property
    def lines(self):
        """Without the spaces that line tables up."""
        return [" ".join(line.split()) for line in self.out.splitlines()]


@pytest.fixture
def configure(monkeypatch):
    def configure(variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return configure


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def cli(*arguments, expect=0):
        outcome = Outcome(int(run([str(each) for each in arguments])), *capsys.readouterr())
        assert outcome.status == expect, outcome.out + outcome.err
        assert "Traceback" not in outcome.err
        return outcome

    return cli


def write(name, *lines):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return name


def register(cli, name, *options):
    write("reference/vehicles.csv", "vehicle_number", "T-104", "T-221")
    write("reference/product_groups.csv", "product_group_code", "WHEEL")
    write("reference/slots.csv", "product_group_code,slot_position", "WHEEL,1")
    write(
        "reference/components.csv", "component_serial_number,product_group_code", "WS-1,WHEEL", "WS-2,WHEEL"
    )
    cli("project", "create", name, *options)
    cli("reference", "load", name, "reference")
    return name


@pytest.fixture
def north(cli):
    """A project with reference data, alone in the embedded database."""
    return register(cli, "north")


@pytest.fixture
def project(cli, configure, environment, unique_name):
    """A project with reference data, in each kind of database."""
    configure(environment)
    return register(cli, unique_name)


def on_terminal(*arguments, streams=("stdout", "stderr")):
    """What a process shows on a terminal, and what it writes to the streams that are not on it."""
    ours, theirs = pty.openpty()
    with Path("not-on-terminal").open("w+b") as file:
        targets = {name: theirs if name in streams else file for name in ("stdout", "stderr")}
        process = subprocess.Popen([PROGRAM, *arguments], env={**os.environ, "TERM": "xterm"}, **targets)
        os.close(theirs)
        shown = b""
        # Linux ends a terminal's output with an error.
        with suppress(OSError):
            while data := os.read(ours, 65536):
                shown += data
        os.close(ours)
        process.wait()
        file.seek(0)
        return shown.decode(), file.read().decode()

"""Runs an import in a process of its own, which dies just before one of its commits or file writes."""

import itertools
import multiprocessing
import os
import signal
import sys

import sqlalchemy as sa

from fleet_pipeline.assembly import open_installation
from fleet_pipeline.lease.running import run_import

STAGES = [f"fleet_pipeline.lease.stages.{name}" for name in ("validate", "shape", "reconcile", "report")]


def start(company, record, die_at=None):
    """`die_at` counts from 0 over the commits and every fourth file."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, *STAGES, "psycopg"])
    arguments = company.installation.settings, company.lease_id, record.name, die_at
    process = context.Process(target=_run, args=arguments)
    process.start()
    return process


def _run(settings, lease_id, name, die_at):
    steps, files = itertools.count(), itertools.count()

    def step(*_):
        if next(steps) == die_at:
            os.kill(os.getpid(), signal.SIGKILL)

    sa.event.listen(sa.Engine, "commit", step)
    sys.addaudithook(lambda event, _: event == "os.link" and next(files) % 4 == 0 and step())
    run_import(open_installation(settings), lease_id, name)

"""The workers' Celery settings. dagster-celery imports a module of this name from the working folder."""

import logging
import os
from contextlib import suppress
from threading import Event, Thread
from typing import Any

from celery import Task, signals
from redis import RedisError

# Without the last two, a worker would use a database and a storage of its own.
for _name in ("REDIS_URL", "FLEET_DATABASE_URL", "FLEET_STORAGE_URL"):
    if not os.environ.get(_name):
        raise SystemExit(f"A worker needs {_name}.")

broker_url = result_backend = os.environ["REDIS_URL"]
broker_connection_max_retries = None
# A busy worker leaves the next run to an idle one.
worker_disable_prefetch = True
# Imported once, before the runs' processes are forked.
imports = ["fleet_pipeline.definitions"]
# In KiB. A process that has read a large file is replaced, which gives its memory back.
worker_max_memory_per_child = 1024**2
# At the worker's level, Azure's client would log every request's headers.
logging.getLogger("azure").setLevel(logging.WARNING)

# Dagster takes a run for alive while Redis holds its task's state, which a killed worker would leave there
# for a day. So the state soon expires, unless the run's own process keeps renewing it.
result_expires = int(os.environ.get("WORKER_LOST_SECONDS") or 60)


@signals.task_prerun.connect
def _renew_state(task: Task, task_id: str, **_: Any) -> None:
    backend, ended = task.backend, Event()
    task.request.ended = ended

    def renew() -> None:
        while not ended.wait(result_expires / 10):
            with suppress(RedisError):
                backend.expire(backend.get_key_for_task(task_id), result_expires)

    Thread(target=renew, daemon=True).start()


@signals.task_postrun.connect
def _stop_renewing(task: Task, **_: Any) -> None:
    task.request.ended.set()

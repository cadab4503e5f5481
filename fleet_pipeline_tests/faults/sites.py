"""An installation on either pair of database and storage, and the processes that work on it."""

import os
import subprocess
from contextlib import suppress

import psutil
import sqlalchemy as sa

from fleet_pipeline_tests.services.up import PROGRAM, Up


class Site(Up):
    """Enter it only if the test needs `up` to run."""

    def __init__(self, home, postgres=None, azurite=None, **settings):
        if postgres:
            settings["FLEET_DATABASE_URL"] = postgres.create_database()
        if azurite:
            settings |= azurite.create_storage()
        super().__init__({"FLEET_HOME": str(home), "FLEET_SETTLE_SECONDS": "0", **settings})

    def begin(self, *arguments, under=()):
        """Starts a command, and does not wait for it."""
        return subprocess.Popen(
            [*map(str, [*under, *PROGRAM, *arguments])],
            env={**os.environ, **self.environment()},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def attempts(self, delivery):
        """How many runs have begun to read it and not come to an orderly end."""
        return len(list((self.home / "attempts").glob(f"{delivery.token}.*")))

    def workers(self):
        """The processes of the runs under way."""
        found = []
        for process in self.processes()[1:]:
            with suppress(psutil.NoSuchProcess):
                if all("forkserver" in " ".join(each.cmdline()) for each in (process, process.parent())):
                    found.append(process)
        return found

    def is_waiting_for_a_lock(self, how_many=1):
        """On PostgreSQL."""
        waiting = "SELECT count(*) FROM pg_stat_activity"
        waiting += " WHERE wait_event_type = 'Lock' AND datname = current_database()"
        with self.installation.database.session() as session:
            return session.scalar(sa.text(waiting)) >= how_many

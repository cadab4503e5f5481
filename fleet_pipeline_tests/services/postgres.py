"""A throwaway PostgreSQL cluster."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
from pathlib import Path

import psycopg

from fleet_pipeline_tests.services.process import HOST, ServerProcess, find_program

USER = "fleet"


class Postgres(ServerProcess):
    """`durable=True` keeps PostgreSQL's default settings, as a benchmark must; otherwise fsync is off."""

    stop_signal = signal.SIGINT  # A fast shutdown, which does not wait for clients.

    def __init__(self, durable=False):
        super().__init__()
        self.durable = durable
        self.password = secrets.token_hex(12)
        self.programs = _program_folder()
        if os.geteuid() == 0:
            self.run_as = pwd.getpwnam("nobody")

    def prepare(self):
        password_file = self.folder / "password"
        password_file.write_text(self.password)
        password_file.chmod(0o644)
        options = ["--encoding=UTF8", "--locale=C", "--auth=scram-sha-256", "--no-sync"]
        login = [f"--username={USER}", f"--pwfile={password_file}"]
        if self.spawn([self.programs / "initdb", "-D", "data", *options, *login]).wait():
            raise RuntimeError(f"initdb failed:\n{self.log.read_text()}")

    def command(self):
        settings = [f"listen_addresses={HOST}", f"port={self.port}", "unix_socket_directories="]
        if not self.durable:
            settings += ["fsync=off", "full_page_writes=off"]
        return [self.programs / "postgres", "-D", "data", *(f"--{setting}" for setting in settings)]

    def is_ready(self):
        try:
            self._connect().close()
        except psycopg.OperationalError:
            return False
        return True

    def create_database(self):
        """The SQLAlchemy URL, as text, of a new and empty database."""
        name = f"fleet_{secrets.token_hex(6)}"
        with self._connect() as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"postgresql+psycopg://{USER}:{self.password}@{HOST}:{self.port}/{name}"

    def _connect(self):
        return psycopg.connect(
            host=HOST, port=self.port, user=USER, password=self.password, dbname="postgres", autocommit=True
        )


def _program_folder():
    folders = []
    if shutil.which("pg_config"):
        answer = subprocess.run(["pg_config", "--bindir"], capture_output=True, text=True, check=False)
        folders += answer.stdout.splitlines()
    folders += os.get_exec_path()
    folders += sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    return Path(find_program("initdb", "apt-get install postgresql", os.pathsep.join(folders))).parent

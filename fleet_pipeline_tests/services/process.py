"""A server program on a free loopback port, with a folder of its own."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

HOST = "127.0.0.1"
START_SECONDS = 120


class ServiceMissing(Exception):
    """The program is not installed. The text says how to get it."""


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def find_program(name, advice, path=None):
    program = shutil.which(name, path=path)
    if not program:
        raise ServiceMissing(f"{name} is not installed: {advice}")
    return program


class ServerProcess:
    """`stop` and `start` keep the port and the data. Leaving the `with` block removes everything."""

    stop_signal = signal.SIGTERM
    run_as = None
    """A `pwd` entry, for a server that must not run as the current user."""

    def __init__(self):
        self.port = free_port()
        self._process = None

    def command(self):
        raise NotImplementedError

    def environment(self):
        return {}

    def prepare(self):
        """Fill the new folder, before the first start."""

    def is_ready(self):
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix=f"fleet-{type(self).__name__.lower()}-"))
        self.log = self.folder / "server.log"
        try:
            if self.run_as:
                os.chown(self.folder, self.run_as.pw_uid, self.run_as.pw_gid)
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        if self._process:
            return
        self._process = self.spawn(self.command())
        deadline = time.monotonic() + START_SECONDS
        while not self.is_ready():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"{type(self).__name__} did not start:\n{self.log.read_text()[-3000:]}")
            time.sleep(0.05)

    def stop(self):
        process, self._process = self._process, None
        if process:
            process.send_signal(self.stop_signal)
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def spawn(self, command):
        identity = {}
        if self.run_as:
            identity = {"user": self.run_as.pw_uid, "group": self.run_as.pw_gid, "extra_groups": []}
        if setpriv := shutil.which("setpriv"):
            # Linux then stops the server even if the test run is killed. It does so when the starting
            # thread ends, so start servers from the main thread.
            command = [setpriv, "--pdeathsig", self.stop_signal.name.removeprefix("SIG"), *command]
        with self.log.open("ab") as log:
            return subprocess.Popen(
                [str(part) for part in command],
                cwd=self.folder,
                env={**os.environ, **self.environment()},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **identity,
            )

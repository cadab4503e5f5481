"""The services of deploy/compose.yaml as processes on loopback, each in a folder like the image's home."""

import os
import re
import secrets
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa
import yaml

from fleet_pipeline.assembly import open_installation
from fleet_pipeline.installation import Installation
from fleet_pipeline.settings import Settings
from fleet_pipeline_tests.services.process import HOST, ServerProcess
from fleet_pipeline_tests.services.redis import Redis
from fleet_pipeline_tests.services.up import DagsterApi, wait_for

ROOT = Path(__file__).parents[2]
COMPOSE = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())
HOME_FILES = re.findall(r"^COPY (.+) /home/fleet/$", (ROOT / "deploy/Dockerfile").read_text(), re.M)[
    0
].split()


def interpolate(text, variables):
    """Compose takes its syntax for variables from the shell."""
    command = ["sh", "-c", f'printf %s "{text}"']
    return subprocess.run(command, env=variables, capture_output=True, text=True, check=True).stdout


class Broker(Redis):
    def __init__(self, variables):
        super().__init__()
        self._settings = interpolate(COMPOSE["configs"]["redis"]["content"], variables)

    def command(self):
        (self.folder / "redis.conf").write_text(self._settings)
        return [self.program, "redis.conf", "--bind", HOST, "--port", self.port]


class Service(ServerProcess):
    """`variables` are those of `.env`, and `addresses` say where each of compose's hosts is."""

    stop_signal = signal.SIGKILL

    def __init__(self, name, variables, addresses):
        super().__init__()
        self._service, self._variables = COMPOSE["services"][name], variables
        self._addresses = {**addresses, "0.0.0.0 --port 3000": f"{HOST} --port {self.port}"}

    def prepare(self):
        for name in HOME_FILES:
            shutil.copy(ROOT / name, self.folder)

    def command(self):
        return shlex.split(self._resolve(self._service["command"]))

    def environment(self):
        return {
            **self._variables,
            **{name: self._resolve(value) for name, value in self._service["environment"].items()},
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "DAGSTER_HOME": str(self.folder),
            "FLEET_HOME": str(self.folder / ".fleet"),
        }

    def is_ready(self):
        """So that all start at once."""
        return True

    def stop(self):
        """As when its container is killed: every process at once, with no warning."""
        if self._process:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        super().stop()

    def wait(self):
        return self._process.wait()

    def output(self):
        return self.log.read_text(errors="replace")

    def _resolve(self, text):
        text = interpolate(text, self._variables)
        for there, here in self._addresses.items():
            text = text.replace(there, here)
        return text


@dataclass
class Cluster:
    installation: Installation
    dagster: DagsterApi
    ui: Service
    daemon: Service
    workers: list[Service]
    secrets: list[str]

    def wait_for(self, condition, seconds=120):
        services = [self.ui, self.daemon, *self.workers]
        return wait_for(condition, seconds, lambda: "\n".join(each.output()[-3000:] for each in services), 1)


@contextmanager
def running_cluster(postgres, home, variables, prepare):
    """`prepare` is given the installation before the daemon starts."""
    passwords = {"POSTGRES_PASSWORD": postgres.password, "REDIS_PASSWORD": secrets.token_hex(12)}
    variables = {**variables, **passwords}
    with ExitStack() as stack:
        addresses = {"redis:6379": f"{HOST}:{stack.enter_context(Broker(variables)).port}"}
        for name in ("dagster", "fleet"):
            database = sa.make_url(postgres.create_database()).database
            addresses[f"postgres:5432/{name}"] = f"{HOST}:{postgres.port}/{database}"

        def start(name):
            return stack.enter_context(Service(name, variables, addresses))

        migrate, workers = start("migrate"), [start("worker"), start("worker")]
        settings = Settings.from_environment({**migrate.environment(), "FLEET_HOME": str(home)})
        prepare(installation := open_installation(settings))
        assert migrate.wait() == 0, migrate.output()
        ui, daemon = start("ui"), start("daemon")
        hidden = [*passwords.values(), variables["FLEET_AZURE_CREDENTIAL"]]
        cluster = Cluster(installation, DagsterApi(f"http://{HOST}:{ui.port}"), ui, daemon, workers, hidden)
        cluster.wait_for(lambda: ServerProcess.is_ready(ui))
        yield cluster

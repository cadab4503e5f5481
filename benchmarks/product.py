"""An installation of the product with the made-up fleet in it, driven through its command line."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import sqlalchemy as sa

from benchmarks import fleet
from benchmarks.timing import PROGRAMS, Timing, timed
from fleet_pipeline_tests.services.postgres import Postgres

PROJECT = "north"
DATABASES = ["postgresql", "sqlite"]


class Product:
    def __init__(self, home: Path, settings: Mapping[str, str]) -> None:
        self.home = home
        self.environment = {"FLEET_HOME": str(home), **settings}
        self.wrapper: list[str] = []
        """A command that runs each of the product's."""

    def run(self, *arguments: object, expect: int = 0) -> Timing:
        return timed(
            [*self.wrapper, PROGRAMS / "fleet-pipeline", *arguments], self.environment, expect=expect
        )

    def load(self, file: Path, expect: int = 0) -> Timing:
        return self.run("load", PROJECT, file, expect=expect)

    def set_up(self, project_options: Sequence[str] = (), *, groundwork: bool = True) -> None:
        self.run("project", "create", PROJECT, *project_options)
        self.run("reference", "load", PROJECT, fleet.write_references(self.home / "reference"))
        if groundwork:
            self.run("load", PROJECT, *fleet.write_groundwork(self.home))
        self.let_settle()

    def let_settle(self) -> None:
        if url := self.environment.get("FLEET_DATABASE_URL"):
            let_settle(url)


@contextmanager
def installations() -> Iterator[Callable[..., AbstractContextManager[Product]]]:
    """Gives a function that makes an empty installation on one of `DATABASES`, with any other settings."""

    @contextmanager
    def install(database: str, settings: Mapping[str, str] = {}) -> Iterator[Product]:
        with scratch_folder() as home, ExitStack() as stack:
            if database == "postgresql":
                settings = {**settings, "FLEET_DATABASE_URL": stack.enter_context(new_database(server))}
            yield Product(home, settings)

    with Postgres(durable=True) as server:
        yield install


@contextmanager
def new_database(server: Postgres) -> Iterator[str]:
    url = server.create_database()
    yield url
    administer(
        sa.make_url(url).set(database="postgres"), f"DROP DATABASE {sa.make_url(url).database} WITH (FORCE)"
    )


def administer(url: str | sa.URL, *statements: str) -> list[sa.Row]:
    """Run statements outside a transaction, and return the last one's rows."""
    with sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool).connect() as connection:
        results = [connection.exec_driver_sql(statement) for statement in statements]
        return list(results[-1]) if results[-1].returns_rows else []


def let_settle(url: str) -> None:
    """What a server does between two nights' files, so that no run pays for the one before it."""
    administer(url, "VACUUM ANALYZE", "CHECKPOINT")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="fleet-benchmark-"))
    try:
        yield folder
    finally:
        shutil.rmtree(folder)

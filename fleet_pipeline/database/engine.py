"""Opening the database, and putting its failures into words."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from fleet_pipeline.database.catalog import Schema
from fleet_pipeline.database.dialect import DRIVERS, Dialect
from fleet_pipeline.database.session import Session
from fleet_pipeline.errors import Outage, SetupError

MIGRATIONS = Path(__file__).parent / "migrations"
VERSION_TABLE = sa.table("fleet_schema_version", sa.column("version_num", sa.String(32)))


def schema_versions() -> list[str]:
    """Every schema version, oldest first. Read from file names, as importing Alembic is slow."""
    return sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


class Database:
    def __init__(self, url: str, schema: Callable[[], Schema]) -> None:
        self._url = _parse(url)
        self._schema = schema
        self._version_checked = False
        self.dialect = Dialect.named(self._url.get_backend_name())
        try:
            self._engine = self.dialect.create_engine(self._url, poolclass=sa.NullPool, hide_parameters=True)
        except OSError as error:
            raise SetupError(f"Can't create the database {self.location}: {error.strerror}.") from None

    @property
    def location(self) -> str:
        """Which database this is, with no secret in it."""
        url = self._url
        if self.dialect.name == "sqlite":
            return str(url.database)
        return sa.URL.create(
            url.drivername, host=url.host, port=url.port, database=url.database
        ).render_as_string()

    @contextmanager
    def session(self) -> Iterator[Session]:
        """A new connection. An empty database gets its schema; one of another version is refused."""
        with self._connect() as session:
            if not self._version_checked:
                self.dialect.require_snapshot_reads(session.connection)
                self._require_current_schema(session)
                self._version_checked = True
            yield session

    def upgrade(self) -> tuple[str | None, str]:
        """Create or migrate the schema. Returns its version before and after."""
        with self._connect() as session:
            return self._upgrade(session, only_if_empty=False), schema_versions()[-1]

    def _upgrade(self, session: Session, *, only_if_empty: bool) -> str | None:
        from fleet_pipeline.database.upgrade import upgrade

        with session.lock("_schema"):
            found = self._known_version(session)
            if found is None or not only_if_empty:
                upgrade(session, self._schema())
        return found

    def _require_current_schema(self, session: Session) -> None:
        current = schema_versions()[-1]
        found = self._known_version(session) or self._upgrade(session, only_if_empty=True) or current
        if found != current:
            raise SetupError(
                f"The database {self.location} has schema version {found}, and this release needs {current}. "
                "Back it up, then run `fleet-pipeline db upgrade`."
            )

    def _known_version(self, session: Session) -> str | None:
        if not sa.inspect(session.connection).has_table(VERSION_TABLE.name):
            return None
        found: str | None = session.scalar(sa.select(VERSION_TABLE.c.version_num))
        if found is not None and found not in schema_versions():
            raise SetupError(
                f"The database {self.location} has schema version {found}, which this release does not know "
                f"(its own is {schema_versions()[-1]}). Install the newer fleet-pipeline that upgraded it."
            )
        return found

    @contextmanager
    def _connect(self) -> Iterator[Session]:
        with self._explained(connecting=True):
            connection = self._engine.connect()
        with self._explained(), connection:
            yield Session(connection, self.dialect, self._explained)

    @contextmanager
    def _explained(self, *, connecting: bool = False) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = getattr(error, "orig", None) or error
            kind = self.dialect.classify(cause) or (SetupError if connecting else None)
            if kind is None:
                raise
            state = "is unavailable" if kind is Outage else "can't be used"
            raise kind(f"The database {self.location} {state}: {self._without_secrets(cause)}") from None

    def _without_secrets(self, cause: Any) -> str:
        text = " ".join(str(cause).split())
        secrets = [value for name, value in self._url.query.items() if name.lower() in ("password", "pwd")]
        for secret in filter(None, [self._url.password, *secrets]):
            text = text.replace(str(secret), "***")
        return text


def _parse(text: str) -> sa.URL:
    forms = "sqlite:///FILE, postgresql+psycopg://USER:PASSWORD@HOST/DATABASE or mssql+pyodbc://…"
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise SetupError(f"FLEET_DATABASE_URL is not a database URL. Use {forms}") from None
    if url.drivername not in (*DRIVERS, *DRIVERS.values()):
        raise SetupError(f"FLEET_DATABASE_URL names {url.drivername!r}, which is not supported. Use {forms}")
    if "@" in f"{url.host}{url.database if url.host else ''}":
        # The rest of the password would otherwise be shown as the host's name.
        raise SetupError("FLEET_DATABASE_URL has an '@' in its password. Write that as %40.")
    return url.set(drivername=DRIVERS[url.get_backend_name()])

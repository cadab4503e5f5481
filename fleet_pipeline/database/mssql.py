"""SQL Server, through pyodbc."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from fleet_pipeline.database.catalog import Procedure
from fleet_pipeline.database.dialect import Dialect
from fleet_pipeline.errors import FleetError, Outage, SetupError

# fast_executemany holds every row of a call at its columns' full width.
CHUNK_ROWS = 5_000

# SQLSTATE prefixes: connection, time-out, deadlock.
OUTAGES = ("08", "HYT", "40001")
# Error numbers: no memory, disk or log space, a database that is starting, Azure SQL's passing faults.
OUTAGE_NUMBERS = (701, 922, 1101, 1105, 3906, 6005, 9002, 10928, 10929, 40197, 40501, 40544, 40613, 49918)
# Login, missing driver, missing table.
SETUP_FAULTS = ("28", "IM", "01000", "42S02")
# Permission, missing procedure, unknown database.
SETUP_NUMBERS = (229, 230, 262, 2812, 4060)

INSTALL = "SQL Server needs unixODBC and Microsoft's ODBC Driver 18 (packages `unixodbc` and `msodbcsql18`)."


class SQLServer(Dialect):
    name = "mssql"
    work_table_prefix = "#"
    work_table_keywords = ()
    statement_end = "\nGO\n"

    def create_engine(self, url: sa.URL, **options: Any) -> sa.Engine:
        try:
            import pyodbc
        except ImportError:
            raise SetupError(INSTALL) from None
        driver = url.query.get("driver")
        if isinstance(driver, str) and "/" not in driver and driver not in pyodbc.drivers():
            raise SetupError(f"The ODBC driver {driver!r} is not installed. {INSTALL}")
        # A pooled connection would keep its locks after we have closed it.
        pyodbc.pooling = False
        return sa.create_engine(url, connect_args={"timeout": 15}, **options)

    def classify(self, error: BaseException) -> type[FleetError] | None:
        import pyodbc

        if not isinstance(error, pyodbc.Error) or not error.args:
            return None
        state, text = str(error.args[0]), str(error.args[-1])
        if state.startswith(OUTAGES) or any(f"({number})" in text for number in OUTAGE_NUMBERS):
            return Outage
        if state.startswith(SETUP_FAULTS) or any(f"({number})" in text for number in SETUP_NUMBERS):
            return SetupError
        return None

    @contextmanager
    def lock(self, connection: sa.Connection, name: str, wait: bool) -> Iterator[bool]:
        resource = f"fleet-pipeline/{name}"
        [[answer]] = _run(
            connection,
            "DECLARE @answer INT; EXEC @answer = sp_getapplock @Resource = ?, @LockMode = 'Exclusive', "
            "@LockOwner = 'Session', @LockTimeout = ?; SELECT @answer",
            [resource, -1 if wait else 0],
        )
        connection.connection.commit()
        if wait and answer < 0:
            raise Outage(f"SQL Server did not grant the lock on {name} (sp_getapplock gave {answer}).")
        yield answer >= 0
        # After a failure the session ends, and the lock with it.
        if answer >= 0:
            _run(connection, "EXEC sp_releaseapplock @Resource = ?, @LockOwner = 'Session'", [resource])
            connection.connection.commit()

    def begin_writing(self, connection: sa.Connection) -> None:
        """The driver begins a transaction with its first statement."""

    def encode(self, rows: pa.Table) -> pa.Table:
        return rows

    def bulk_load(self, connection: sa.Connection, table: sa.Table, blocks: Iterable[Any]) -> None:
        cursor: Any = connection.connection.cursor()
        cursor.fast_executemany = True
        for block in blocks:
            for chunk in block.to_batches(CHUNK_ROWS):
                if chunk.num_rows:
                    rows = zip(*(column.to_pylist() for column in chunk.columns), strict=True)
                    cursor.executemany(self.insert_statement(table), list(rows))
        cursor.close()

    def define_procedure(self, procedure: Procedure) -> list[str]:
        arguments = ", ".join(
            f"{self.render(argument)} {'NVARCHAR(4000)' if isinstance(argument.type, sa.String) else 'INT'}"
            for argument in procedure.arguments
        )
        # Without NOCOUNT the driver returns after the first statement, and hides a later one's error.
        statements = ["SET NOCOUNT ON;", *(f"{self.render(each)};" for each in procedure.statements())]
        body = textwrap.indent("\n\n".join(statements), "    ")
        return [
            f"DROP PROCEDURE IF EXISTS {procedure.name}",
            f"CREATE PROCEDURE {procedure.name} {arguments}\nAS\n-- {procedure.purpose}\nBEGIN\n{body}\nEND",
        ]

    def call(self, connection: sa.Connection, procedure: Procedure, values: Mapping[str, Any]) -> None:
        marks = ", ".join("?" * len(procedure.arguments))
        _run(
            connection, f"EXEC {procedure.name} {marks}", [values[each.name] for each in procedure.arguments]
        )

    def require_snapshot_reads(self, connection: sa.Connection) -> None:
        # Under locking reads, a scan that a commit overtakes sees one part of a file and not the other.
        query = "SELECT is_read_committed_snapshot_on FROM sys.databases WHERE name = DB_NAME()"
        if not connection.exec_driver_sql(query).scalar():
            raise SetupError(
                "Readers of this SQL Server database could see half a file. Have its owner run "
                "`ALTER DATABASE CURRENT SET READ_COMMITTED_SNAPSHOT ON`, which is Azure SQL's default."
            )


def _run(connection: sa.Connection, batch: str, parameters: list[Any]) -> list[Any]:
    """Run a batch to its end, and return its rows. An error is raised only when its result is reached."""
    cursor: Any = connection.connection.cursor()
    cursor.execute(batch, parameters)
    rows = cursor.fetchall() if cursor.description else []
    while cursor.nextset():
        rows += cursor.fetchall() if cursor.description else []
    cursor.close()
    return list(rows)


DIALECT = SQLServer()

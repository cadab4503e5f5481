"""How each entrant is set up and started."""

import sys
from abc import ABC, abstractmethod
from importlib.resources import files
from pathlib import Path

from benchmarks.peers import COLUMNS, CREATE_STAGING, CREATE_TABLE, GUARDED_UPSERT, KEY, TIMESTAMPS
from benchmarks.product import Product, administer
from benchmarks.timing import Timing, timed


class Entrant(ABC):
    name: str
    last_updated = "last_updated"

    def __init__(self, url: str, folder: Path) -> None:
        self.url = url
        self.plain_url = url.replace("+psycopg", "") + "?sslmode=disable"
        self.folder = folder
        self.set_up()

    def set_up(self) -> None:
        administer(self.url, CREATE_TABLE)

    @abstractmethod
    def load(self, file: Path) -> Timing: ...

    def stored(self) -> tuple[int, int]:
        """The number of rows, and a checksum of every value."""
        values = [f"extract(epoch FROM {name})" if name in TIMESTAMPS else name for name in COLUMNS]
        row = f"ROW({', '.join(values)})::text".replace("last_updated", self.last_updated)
        [(count, checksum)] = administer(
            self.url, f"SELECT count(*), sum(hashtextextended({row}, 0)) FROM defects"
        )
        return count, checksum


class FleetPipeline(Entrant):
    name = "fleet-pipeline"
    last_updated = "external_updated_at"

    def set_up(self) -> None:
        self.product = Product(self.folder, {"FLEET_DATABASE_URL": self.url})
        self.product.set_up()

    def load(self, file: Path) -> Timing:
        return self.product.load(file)


class PlainSQL(Entrant):
    name = "plain SQL"

    def load(self, file: Path) -> Timing:
        steps = [CREATE_STAGING, f"\\copy staged FROM '{file}' (FORMAT csv, HEADER)", GUARDED_UPSERT]
        options = ["--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1"]
        return timed(["psql", self.plain_url, *options, *(f"--command={step}" for step in steps)], {})


class Sling(Entrant):
    name = "Sling"

    def load(self, file: Path) -> Timing:
        program = Path(str(files("sling_linux_amd64") / "bin" / "sling-linux-amd64"))
        program.chmod(0o755)
        source = ["--src-stream", file.as_uri(), "--src-options", '{"empty_as_null": true}']
        target = ["--tgt-conn", self.plain_url, "--tgt-object", "public.defects"]
        settings = {
            "SLING_DISABLE_TELEMETRY": "true",
            "SLING_HOME_DIR": str(self.folder),
            "SLING_LOADED_AT_COLUMN": "false",
        }
        return timed(
            [program, "run", *source, *target, "--mode", "incremental", "--primary-key", KEY], settings
        )


class Dlt(Entrant):
    name = "dlt"

    def set_up(self) -> None:
        """It makes its own table."""

    def load(self, file: Path) -> Timing:
        settings = {
            "RUNTIME__DLTHUB_TELEMETRY": "false",
            "DLT_DATA_DIR": str(self.folder),
            "DATA_WRITER__DISABLE_COMPRESSION": "true",
        }
        return timed([sys.executable, "-m", "benchmarks.peers.with_dlt", file, self.plain_url], settings)


class Pandas(Entrant):
    name = "pandas"
    writer = "pandas"

    def load(self, file: Path) -> Timing:
        command = [sys.executable, "-m", "benchmarks.peers.with_pandas", file, self.plain_url, self.writer]
        return timed(command, {"PGTZ": "UTC"})


class PandasWithArrow(Pandas):
    """Leaves pandas for the text that COPY gets, which Arrow writes many times faster."""

    name = "pandas, Arrow writer"
    writer = "arrow"


PEERS = [Sling, Dlt, Pandas, PandasWithArrow]
ENTRANTS = [FleetPipeline, *PEERS, PlainSQL]

"""What became of one file."""

import zlib
from dataclasses import asdict, dataclass, field
from typing import Any

import pyarrow as pa

from fleet_pipeline.ledger import Delivery, Status
from fleet_pipeline.tabular import IssueLog
from fleet_pipeline.tabular.buffers import content, unchunked
from fleet_pipeline.tabular.faults import ISSUE_SCHEMA, row_numbers

COUNTS = ("rows", "inserted", "updated", "skipped", "duplicates")
FIRST_ISSUES = 20


@dataclass
class Verdict:
    name: str
    entity: str | None
    rows: int = 0
    inserted: int = 0
    updated: int = 0
    skipped: int = 0
    duplicates: int = 0
    errors: IssueLog = field(default_factory=IssueLog)
    warnings: IssueLog = field(default_factory=IssueLog)
    held_by: str | None = None
    """The rejected file that holds it."""
    location: str | None = None
    reports: list[str] = field(default_factory=list)
    """Names in the container, as is `location`."""

    @classmethod
    def refusal(cls, name: str, entity: str | None, issues: pa.Table) -> "Verdict":
        verdict = cls(name, entity)
        verdict.errors.add(issues)
        return verdict

    @classmethod
    def recalled(cls, delivery: Delivery) -> "Verdict":
        """From the ledger, so with only the first issues."""
        outcome = delivery.outcome
        kept = {name: outcome[name] for name in (*COUNTS, "held_by", "reports")}
        verdict = cls(delivery.name, delivery.kind, location=delivery.location, **kept)
        verdict.errors.add(pa.Table.from_pylist(outcome["errors"], ISSUE_SCHEMA))
        verdict.warnings.add(pa.Table.from_pylist(outcome["warnings"], ISSUE_SCHEMA))
        return verdict

    @property
    def status(self) -> Status:
        if self.held_by:
            return Status.HELD
        return Status.REJECTED if len(self.errors) else Status.LOADED

    @property
    def counts(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in COUNTS}

    def headline(self, passed: str = "loaded") -> str:
        if self.held_by:
            return f"{self.name}: held, because {self.held_by} was rejected. It loads once that is corrected."
        if len(self.errors):
            failing = self.errors.failing_rows
            extent = f", {failing:,} of {_rows(self.rows)} failed" if failing and self.rows else ""
            return f"{self.name}: rejected{extent}. Nothing was imported."
        parts = ", ".join(
            f"{count:,} {name}" for name, count in self.counts.items() if count and name != "rows"
        )
        return f"{self.name}: {passed}, {_rows(self.rows)}{f' ({parts})' if parts else ''}."

    def outcome(self) -> dict[str, Any]:
        """The summary that the ledger keeps. The reports have every issue."""
        return {
            "headline": self.headline(),
            **self.counts,
            "failing_rows": self.errors.failing_rows,
            "error_count": len(self.errors),
            "errors_checksum": _checksum(self.errors),
            "warning_count": len(self.warnings),
            "causes": [asdict(cause) for cause in self.errors.causes()[:FIRST_ISSUES]],
            "errors": self.errors.head(FIRST_ISSUES),
            "warnings": self.warnings.head(FIRST_ISSUES),
            "held_by": self.held_by,
            "reports": self.reports,
        }


def _checksum(log: IssueLog) -> int:
    """Tells whether a later try fails the same rows in the same words."""
    checksum = 0
    for table in log.tables():
        checksum = zlib.crc32(row_numbers(table).astype("<i4").tobytes(), checksum)
        checksum = zlib.crc32(content(unchunked(table["message"])), checksum)
    return checksum


def _rows(count: int) -> str:
    return f"{count:,} row{'' if count == 1 else 's'}"

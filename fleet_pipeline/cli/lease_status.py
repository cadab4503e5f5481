"""The lease companies' part of `status`."""

from collections.abc import Iterator
from dataclasses import dataclass

from fleet_pipeline.database import Session, now
from fleet_pipeline.lease.companies import Company, all_companies
from fleet_pipeline.lease.imports import Import, Outcome, find_imports
from fleet_pipeline.lease.summary import headline
from fleet_pipeline.lease.tables import imports
from fleet_pipeline.operations.status import CHECK_THE_DAEMON, RUN_EXPECTED_WITHIN, Action


@dataclass(frozen=True)
class CompanyStatus:
    company: Company
    latest: Import | None
    actions: list[Action]

    @property
    def summary(self) -> str:
        if self.latest is None:
            return "no import yet."
        return f"{headline(self.latest)} ({self.latest.batch.created_at:%Y-%m-%d %H:%M})."


def company_statuses(session: Session) -> list[CompanyStatus]:
    """A snapshot is the whole fleet, so only the latest import can call for action."""
    states = []
    for company in all_companies(session):
        own = imports.c.lease_id == company.lease_id, imports.c.status != Outcome.WITHDRAWN.value
        latest = next(iter(find_imports(session, *own, newest=1)), None)
        states.append(CompanyStatus(company, latest, list(_actions(company, latest))))
    return states


def _actions(company: Company, latest: Import | None) -> Iterator[Action]:
    lease_id = company.lease_id
    if latest:
        problem, files = (latest.message or headline(latest)).split("\n"), [latest.request.fleet_file]
        if latest.status is Outcome.FAILED:
            remedy = "Correct the fault, and deliver the snapshot's files again."
            yield Action("sender", "rejected", problem, [remedy], files)
        elif latest.status is Outcome.BLOCKED:
            remedy = (
                f"If the losses are real, run `lease confirm {lease_id}`. If not, ask for a whole snapshot."
            )
            yield Action("operator", "blocked", problem, [remedy], files)
        elif latest.status is Outcome.PENDING and now() - latest.batch.created_at > RUN_EXPECTED_WITHIN:
            yield Action("operator", "stalled", problem, [CHECK_THE_DAEMON], files)
    if company.publish_error:
        remedy = f"Remove the cause, and run `lease publish {lease_id}`."
        yield Action("operator", "unpublished", [company.publish_error], [remedy])

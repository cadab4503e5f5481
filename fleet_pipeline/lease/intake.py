"""Enters imports in the ledger: from the drop folder, by request, or from the operator's own disk."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fleet_pipeline.database import Session, now
from fleet_pipeline.installation import Installation
from fleet_pipeline.lease.companies import Company, container_of, find_company, update_company
from fleet_pipeline.lease.imports import Import, Options, Outcome, Request, Stage, add_import
from fleet_pipeline.ledger import Custody, Ledger, Status, deliveries, settled_arrivals
from fleet_pipeline.storage import Entry
from fleet_pipeline.tabular.wording import shown

FLEET, BENEFITS = "fleet", "benefits"
MOST_IMPORTS_PER_LOOK = 20
_NAME = re.compile(rf"({FLEET}|{BENEFITS})_(.*)\.csv", re.IGNORECASE | re.DOTALL | re.ASCII)


def claim_dropped(installation: Installation, session: Session, company: Company) -> list[Import]:
    """The sensor's part: register the settled snapshots, oldest first, reading none."""
    if company.cron or not company.watch:
        return []
    with session.lock(company.container, wait=False) as ours:
        if not ours:
            return []
        custody = Custody(installation.storage, Ledger(session, company.container))
        snapshots = _snapshots(custody, company, settled_arrivals(custody, installation.settle_seconds))
        return [_claim(custody, company, "sensor", each) for each in snapshots[:MOST_IMPORTS_PER_LOOK]]


def claim_scheduled(installation: Installation, session: Session, company: Company) -> Import | None:
    """The schedule's part: once the cron's time has come, register the oldest snapshot.

    The time stays due while an import is running or an upload is under way.
    """
    due = company.next_scheduled()
    if due is None or due > now():
        return None
    with session.lock(company.container, wait=False) as ours:
        if not ours:
            return None
        custody = Custody(installation.storage, Ledger(session, company.container))
        settled = settled_arrivals(custody, installation.settle_seconds)
        if not settled and _snapshots(custody, company, settled_arrivals(custody, 0)):
            return None
        snapshots = _snapshots(custody, company, settled)
        with session.transaction():
            update_company(session, company.lease_id, cron_served_at=now())
            return _claim(custody, company, "schedule", snapshots[0]) if snapshots else None


def request_import(
    installation: Installation, lease_id: str, fleet_file: str, benefits_file: str | None, options: Options
) -> Import:
    """Register an import of files in the drop folder, whatever their names."""
    chosen = options.chosen()
    names = {FLEET: fleet_file} | ({BENEFITS: benefits_file} if benefits_file else {})
    with installation.custody(container_of(lease_id)) as custody:
        company = find_company(custody.ledger.session, lease_id)
        request = Request.of(company, "request", fleet_file, benefits_file or None, **chosen)
        at_root = {entry.name: entry for entry in custody.container.list_root()}
        if missing := [shown(name) for name in names.values() if name not in at_root]:
            message = f"There is no file {' or '.join(missing)} in {custody.container.location}."
            return _register_missing(custody.ledger, company, request, message)
        files = {kind: _listed(at_root[name]) for kind, name in names.items()}
        record = _register(custody.ledger, company, request, files)
        # An earlier import may have claimed the same files, and would archive them first.
        for delivery in custody.ledger.find(deliveries.c.batch_id == record.batch.id):
            if delivery.size <= installation.settings.max_file_bytes:
                custody.secure(delivery)
        return record


def deliver_files(
    installation: Installation, lease_id: str, fleet: Path, benefits: Path | None, options: Options
) -> Import:
    """Register an import of copies of local files. They go straight into custody, past the sensor."""
    chosen = options.chosen()
    paths = {FLEET: fleet} | ({BENEFITS: benefits} if benefits else {})
    names = {kind: os.fsencode(path.name).decode(errors="replace") for kind, path in paths.items()}
    with installation.custody(container_of(lease_id)) as custody:
        company = find_company(custody.ledger.session, lease_id)
        request = Request.of(company, "command", names[FLEET], names.get(BENEFITS), **chosen)
        # A drop folder that is missing is found out now, not after the stock has changed.
        next(custody.container.list_root(), None)
        for kind, path in paths.items():
            if not (path.is_file() and os.access(path, os.R_OK)):
                message = f"There is no file {shown(names[kind])} that can be read."
                return _register_missing(custody.ledger, company, request, message)
        files: dict[str, dict[str, Any]] = {}
        for kind, path in paths.items():
            files[kind] = {"name": names[kind], "size": path.stat().st_size, "arrived_at": now()}
            if files[kind]["size"] <= installation.settings.max_file_bytes:
                files[kind]["token"], files[kind]["sha256"] = custody.receive(path)
        return _register(custody.ledger, company, request, files)


def _snapshots(custody: Custody, company: Company, entries: Sequence[Entry]) -> list[dict[str, Entry]]:
    """Each fleet file, with the benefits file of its suffix. Other files are left alone."""
    named = [
        (match[1].lower(), match[2].casefold(), each)
        for each in entries
        if (match := _NAME.fullmatch(each.name))
    ]
    benefits = {suffix: entry for kind, suffix, entry in named if kind == BENEFITS}
    snapshots = [
        {FLEET: entry} | ({BENEFITS: benefits.pop(suffix)} if suffix in benefits else {})
        for kind, suffix, entry in named
        if kind == FLEET
    ]
    if company.persist or not snapshots:
        return snapshots
    # Files that are only validated stay where they are, and must not be taken again and again.
    seen = {
        (each.name, each.root_version)
        for each in custody.ledger.find(
            deliveries.c.status == Status.VALIDATED, deliveries.c.root_version.is_not(None)
        )
    }
    return [
        files for files in snapshots if any((each.name, each.version) not in seen for each in files.values())
    ]


def _claim(custody: Custody, company: Company, origin: str, files: Mapping[str, Entry]) -> Import:
    request = Request.of(
        company, origin, files[FLEET].name, files[BENEFITS].name if BENEFITS in files else None
    )
    return _register(custody.ledger, company, request, {kind: _listed(each) for kind, each in files.items()})


def _listed(entry: Entry) -> dict[str, Any]:
    return {
        "name": entry.name,
        "size": entry.size,
        "arrived_at": entry.arrived_at,
        "root_version": entry.version,
    }


def _register(
    ledger: Ledger, company: Company, request: Request, files: Mapping[str, Mapping[str, Any]]
) -> Import:
    with ledger.session.transaction():
        batch = ledger.open_batch()
        for kind, file in files.items():
            ledger.register(batch.id, kind=kind, drop=batch.id, **file)
        return add_import(ledger.session, Import(batch, company.lease_id, request))


def _register_missing(ledger: Ledger, company: Company, request: Request, message: str) -> Import:
    """A request for a file that is not there has failed, and only its report is left to do."""
    with ledger.session.transaction():
        batch = ledger.open_batch()
        failed = Import(
            batch, company.lease_id, request, Outcome.FAILED, Stage.REPORT, Stage.VALIDATE, message
        )
        return add_import(ledger.session, failed)

"""Takes one delivery to its verdict, and from there to `archive/` or `error/`."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from fleet_pipeline.database import now
from fleet_pipeline.installation import Installation
from fleet_pipeline.ledger import Custody, Delivery, GivenUp, OriginalAltered, Status, stored_name
from fleet_pipeline.operations.entities import ENTITIES
from fleet_pipeline.operations.holds import holder
from fleet_pipeline.operations.loading import FileLoad
from fleet_pipeline.operations.naming import misnamed
from fleet_pipeline.operations.projects import Project
from fleet_pipeline.operations.reports import folder_for, keep_reports, tell_sender
from fleet_pipeline.operations.verdict import Verdict
from fleet_pipeline.tabular import FileFault, Sheet, refuse_if_too_large

FileProgress = Callable[[str, float], None]
"""Told a file's name, and the share of it that has been read."""


class Judge:
    def __init__(
        self,
        installation: Installation,
        custody: Custody,
        project: Project,
        progress: FileProgress | None = None,
    ) -> None:
        self.installation = installation
        self.custody = custody
        self.ledger = custody.ledger
        self.project = project
        self._progress = progress

    def judge(self, delivery: Delivery) -> Verdict | None:
        """None if the file was withdrawn, or is a rejected one that can't have another try now."""
        try:
            if not delivery.sha256:
                if delivery.status is not Status.PENDING:
                    self._pass_over(delivery)
                    return None
                refuse_if_too_large(delivery.size, self.installation.settings.max_file_bytes)
        except FileFault as fault:
            return self._refuse(delivery, fault.issues)
        delivery = self._secure(delivery)
        if delivery.status is Status.WITHDRAWN:
            self._put_back_followers(delivery)
            return None
        if delivery.kind is None:
            return self._refuse(delivery, misnamed(delivery.name))
        if delivery.status is not Status.LOADED and (held_by := self.holder_of(delivery)):
            return self._hold(delivery, held_by)
        try:
            return self._load(delivery)
        except GivenUp as cause:
            verdict = self._refuse(delivery, FileFault.of("keeps_crashing", str(cause)).issues)
            self.installation.crashes.forget(delivery.token)
            return verdict
        except OriginalAltered as cause:
            issues = FileFault.of("original_altered", str(cause)).issues
            if delivery.status is Status.REJECTED:
                self._pass_over(delivery)
                return Verdict.refusal(delivery.name, delivery.kind, issues)
            return self._refuse(delivery, issues)

    def holder_of(self, delivery: Delivery) -> Delivery | None:
        return (
            holder(self.ledger, ENTITIES[delivery.kind].waits_for, delivery.batch_id)
            if delivery.kind
            else None
        )

    def mend(self) -> None:
        """Finish the moves that a crash or an outage cut short."""
        for delivery in self.ledger.unfiled():
            self._file(self.custody.recognise(delivery) if delivery.status is Status.HELD else delivery)

    def _load(self, delivery: Delivery) -> Verdict:
        entity, session = ENTITIES[delivery.kind or ""], self.ledger.session
        verdict = Verdict(delivery.name, entity.name)
        # The rows and the verdict commit together.
        with self._attempt(delivery), self._original(delivery) as path, session.transaction():
            sheet = None
            try:
                limit = self.installation.settings.max_file_bytes
                sheet = Sheet(path, entity.file_columns, self.project.conventions, max_bytes=limit)
            except FileFault as fault:
                verdict.errors.add(fault.issues)
            else:
                progress = partial(self._progress, delivery.name) if self._progress else None
                FileLoad(session, self.project, entity, sheet, verdict).run(delivery, progress)
            delivery = self._record(delivery, verdict, sheet)
        self._file(delivery)
        return verdict

    def _refuse(self, delivery: Delivery, issues: pa.Table) -> Verdict:
        verdict = Verdict.refusal(delivery.name, delivery.kind, issues)
        self._file(self._record(delivery, verdict, None))
        return verdict

    def _hold(self, delivery: Delivery, held_by: Delivery) -> Verdict | None:
        if delivery.status is not Status.PENDING:
            self._pass_over(delivery)
            return None
        verdict = Verdict(delivery.name, delivery.kind, held_by=held_by.name)
        self._file(self._record(delivery, verdict, None))
        return verdict

    def _pass_over(self, delivery: Delivery) -> None:
        if delivery.due_in_drop:
            self.ledger.update(delivery, due_in_drop=None)

    def _put_back_followers(self, withdrawn: Delivery) -> None:
        """Unread files that may depend on it stay at the root, and are listed again with its replacement."""
        kinds = [
            name
            for name, each in ENTITIES.items()
            if each.waits_for and each.waits_for.entity == withdrawn.kind
        ]
        with self.ledger.session.transaction():
            for each in self.ledger.waiting() if kinds else ():
                if each.kind in kinds and each.root_version and not each.sha256:
                    self.ledger.withdraw(each)

    def _record(self, delivery: Delivery, verdict: Verdict, sheet: Sheet | None) -> Delivery:
        before, outcome = delivery.outcome, verdict.outcome()
        same_again = before.get("errors_checksum") == outcome["errors_checksum"]
        if delivery.status is Status.LOADED or (delivery.status is Status.REJECTED and same_again):
            # A file that loaded stays loaded, and a rejection that has not changed keeps its report.
            verdict.location, verdict.reports = delivery.location, before["reports"]
            self._pass_over(delivery)
            return delivery

        round_ = before.get("round", 1) + (delivery.status is verdict.status)
        in_error = [*before.get("in_error", []), *before.get("reports", [])]
        changes: dict[str, Any] = {"status": verdict.status, "due_in_drop": None, "unfiled": True}
        if verdict.status is not Status.HELD:
            # `load` takes no copy of a file that is over the size limit.
            if delivery.sha256 or delivery.root_version:
                verdict.location = stored_name(folder_for(verdict), delivery)
            changes |= {"location": verdict.location, "decided_at": now()}
            if delivery.location not in (None, verdict.location):
                in_error.append(delivery.location)
        self._keep_reports(delivery, verdict, sheet, round_)
        with self.ledger.session.transaction():
            tell_sender(self.custody, self.project, delivery, verdict, round_)
            outcome |= {"reports": verdict.reports, "round": round_, "in_error": in_error}
            return self.ledger.update(delivery, **changes, outcome=outcome)

    def _file(self, delivery: Delivery) -> None:
        if not delivery.unfiled:
            return
        outcome = delivery.outcome
        # A sender who may only list the container learns the verdict from these.
        metadata = {"status": delivery.status.value, "verdict": outcome["headline"]}
        if outcome["errors"]:
            metadata["first_error"] = outcome["errors"][0]["message"]
        if delivery.status is Status.HELD:
            self.custody.show_waiting(delivery, metadata)
            return
        if delivery.status is Status.LOADED:
            for name in outcome["in_error"]:
                self.custody.container.delete(name)
        self.custody.file(delivery, outcome["reports"], metadata)

    def _secure(self, delivery: Delivery) -> Delivery:
        return self.custody.secure(delivery)

    def _attempt(self, delivery: Delivery) -> AbstractContextManager[None]:
        return self.installation.crashes.attempt(delivery.token)

    def _original(self, delivery: Delivery) -> AbstractContextManager[Path]:
        return self.custody.original(delivery)

    def _keep_reports(self, delivery: Delivery, verdict: Verdict, sheet: Sheet | None, round_: int) -> None:
        keep_reports(self.custody, delivery, verdict, sheet, round_)

"""`load` and `validate`: files from the operator's own disk, delivered and judged at once."""

import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from fleet_pipeline.database import now
from fleet_pipeline.errors import Outage, SetupError, retrying
from fleet_pipeline.installation import Installation
from fleet_pipeline.ledger import Custody, Delivery, Status, batches
from fleet_pipeline.ledger.entries import new_token
from fleet_pipeline.operations.intake import MOST_FILES_PER_BATCH, Arrival, register_drop
from fleet_pipeline.operations.judging import FileProgress, Judge
from fleet_pipeline.operations.projects import Project, find_project
from fleet_pipeline.operations.running import Run
from fleet_pipeline.operations.verdict import Verdict
from fleet_pipeline.tabular import Sheet


@dataclass(frozen=True)
class Result:
    batch: str | None
    verdicts: list[Verdict]
    """Of the given files, and of those that they released, in the order of judging."""

    @property
    def passed(self) -> bool:
        return all(verdict.status is Status.LOADED for verdict in self.verdicts)


def load_files(
    installation: Installation, name: str, files: Sequence[Path], progress: FileProgress | None = None
) -> Result:
    _check(files)
    judged: dict[int, tuple[Delivery, Verdict]] = {}
    own: list[Delivery] = []

    def finish(custody: Custody, project: Project) -> Result:
        run = Run(Judge(installation, custody, project, progress), judged)
        run.judge.mend()
        run.finish_drops(own[0].due_in_drop or 0)
        [batch] = custody.ledger.batches(batches.c.id == max(each.batch_id for each in own))
        return Result(batch.name, _verdicts(run, own))

    def resume() -> Result:
        with installation.custody(name) as custody:
            return finish(custody, find_project(custody.ledger.session, name))

    try:
        with installation.custody(name) as custody:
            project = find_project(custody.ledger.session, name)
            # A container that is missing is found out now, not after the rows have loaded.
            next(custody.container.list_root(), None)
            # The copies go straight into custody. At the root they could meet a waiting file, or the sensor.
            limit = installation.settings.max_file_bytes
            copies = [
                (file, *custody.receive(file)) if file.stat().st_size <= limit else (file,) for file in files
            ]
            own += register_drop(custody.ledger, [_arrival(*copy) for copy in copies])
            return finish(custody, project)
    except Outage:
        if not own:
            raise
    try:
        return retrying(resume)
    except Outage as outage:
        raise Outage(
            f"{outage} The files were delivered; the next run of project {name} finishes them."
        ) from None


def validate_files(
    installation: Installation, name: str, files: Sequence[Path], progress: FileProgress | None = None
) -> Result:
    """The real load, in one transaction that is rolled back."""
    _check(files)
    with installation.custody(name) as custody, TemporaryDirectory() as copies:
        session = custody.ledger.session
        judge = _Rehearsal(installation, custody, find_project(session, name), progress)
        judge.paths, judge.copies = {new_token(): file for file in files}, Path(copies)
        limit = installation.settings.max_file_bytes
        with session.transaction(commit=False):
            own = register_drop(
                custody.ledger,
                [
                    _arrival(file, token, "not taken" if file.stat().st_size <= limit else None)
                    for token, file in judge.paths.items()
                ],
            )
            run = Run(judge)
            run.finish_drops(own[0].due_in_drop or 0)
        for _, verdict in run.judged.values():
            verdict.location, verdict.reports = None, []
        return Result(None, _verdicts(run, own))


class _Rehearsal(Judge):
    """Reads the given files where they lie, and leaves the containers alone."""

    paths: dict[str, Path]
    copies: Path
    """A folder for the files that wait in the container, and whose turn comes first."""

    def _secure(self, delivery: Delivery) -> Delivery:
        if delivery.sha256:
            return delivery
        self.paths[delivery.token] = self.copies / delivery.token
        return self.custody.download(delivery, self.paths[delivery.token])

    def _original(self, delivery: Delivery) -> AbstractContextManager[Path]:
        given = self.paths.get(delivery.token)
        return nullcontext(given) if given else super()._original(delivery)

    def _attempt(self, delivery: Delivery) -> AbstractContextManager[None]:
        return nullcontext()

    def _keep_reports(self, delivery: Delivery, verdict: Verdict, sheet: Sheet | None, round_: int) -> None:
        pass

    def _file(self, delivery: Delivery) -> None:
        pass


def _verdicts(run: Run, own: Sequence[Delivery]) -> list[Verdict]:
    ids = {delivery.id for delivery in own}
    return [
        verdict
        for before, verdict in run.judged.values()
        if before.id in ids
        or before.status is Status.HELD
        or (before.status is Status.REJECTED and verdict.status is Status.LOADED)
    ]


def _arrival(file: Path, token: str | None = None, sha256: str | None = None) -> Arrival:
    name = os.fsencode(file.name).decode(errors="replace")
    return Arrival(name, file.stat().st_size, now(), token=token, sha256=sha256)


def _check(files: Sequence[Path]) -> None:
    if not 0 < len(files) <= MOST_FILES_PER_BATCH:
        raise SetupError(f"A batch holds 1 to {MOST_FILES_PER_BATCH:,} files, not {len(files):,}.")
    require_readable(files)


def require_readable(files: Iterable[Path]) -> None:
    for file in files:
        if not (file.is_file() and os.access(file, os.R_OK)):
            raise SetupError(f"{file} is not a file that can be read.")

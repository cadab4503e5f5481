"""`load` and `validate`: files from the operator's own disk, delivered and judged at once."""

import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from fleet_pipeline.database import now
from fleet_pipeline.errors import Outage, SetupError, retrying
from fleet_pipeline.installation import Installation
from fleet_pipeline.ledger import Custody, Delivery, Status, batches, deliveries
from fleet_pipeline.ledger.entries import new_token
from fleet_pipeline.operations.intake import MOST_FILES_PER_BATCH, Arrival, register_drop
from fleet_pipeline.operations.judging import FileProgress, Judge
from fleet_pipeline.operations.projects import find_project
from fleet_pipeline.operations.running import KINDS, Run
from fleet_pipeline.operations.verdict import FIRST_ISSUES, Verdict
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
    load = _Load(installation, name, files, progress)
    try:
        return load.attempt()
    except Outage:
        # What does not answer from the start is more likely a wrong address than an outage.
        if not load.has_begun:
            raise
    try:
        return retrying(load.attempt)
    except Outage as outage:
        if not load.own:
            raise
        raise Outage(
            f"{outage} The files were delivered; the next run of project {name} finishes them."
        ) from None


@dataclass
class _Load:
    """What one attempt leaves for the next, after an outage at any point."""

    installation: Installation
    name: str
    files: Sequence[Path]
    progress: FileProgress | None
    has_begun: bool = False
    arrivals: list[Arrival] = field(default_factory=list)
    own: list[Delivery] = field(default_factory=list)
    held: list[Delivery] = field(default_factory=list)
    judged: dict[int, tuple[Delivery, Verdict]] = field(default_factory=dict)

    def attempt(self) -> Result:
        is_first = not self.has_begun
        with self.installation.custody(self.name) as custody:
            ledger = custody.ledger
            project = find_project(ledger.session, self.name)
            if not self.own:
                # A container that is missing is found out now, not after the rows have loaded.
                next(custody.container.list_root(), None)
                self.has_begun = True
                self.held = ledger.find(deliveries.c.status == Status.HELD)
                self.own = self._deliver(custody)
            run = Run(Judge(self.installation, custody, project, self.progress), self.judged)
            run.judge.mend()
            drop = max(each.due_in_drop or 0 for each in self.own)
            run.finish_drops(drop - 1)
            run.take_turns(drop)
            if not is_first:
                self._recall(run.judge)
            [batch] = ledger.batches(batches.c.id == max(each.batch_id for each in self.own))
            return Result(batch.name, _verdicts(run, self.own))

    def _deliver(self, custody: Custody) -> list[Delivery]:
        # A commit may have succeeded though its answer was lost.
        if self.arrivals and (first := custody.ledger.latest(deliveries.c.token == self.arrivals[0].token)):
            return custody.ledger.find(deliveries.c.id >= first.id)[: len(self.files)]
        # The copies go straight into custody. At the root they could meet a waiting file, or the sensor.
        for file in self.files[len(self.arrivals) :]:
            fits = file.stat().st_size <= self.installation.settings.max_file_bytes
            self.arrivals.append(_arrival(file, *(custody.receive(file) if fits else (new_token(), None))))
        return register_drop(custody.ledger, self.arrivals)

    def _recall(self, judge: Judge) -> None:
        """Add the verdicts that an outage cut off after their commit, or that another run gave meanwhile."""
        expected = {each.id: each for each in [*self.held, *self.own]}
        was_held = {each.id for each in self.held}
        for delivery in judge.ledger.find(deliveries.c.id >= min(expected)):
            known = self.judged[delivery.id][1].status if delivery.id in self.judged else None
            if delivery.id not in expected or delivery.status is known:
                continue
            if delivery.status is Status.HELD and delivery.id in was_held:
                continue
            is_cut_short = delivery.outcome["error_count"] > FIRST_ISSUES
            verdict = (is_cut_short and judge.judge(delivery)) or Verdict.recalled(delivery)
            self.judged[delivery.id] = expected[delivery.id], verdict
        for before, _ in sorted(
            self.judged.values(), key=lambda each: (KINDS.index(each[0].kind), each[0].id)
        ):
            self.judged[before.id] = self.judged.pop(before.id)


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


def _arrival(file: Path, token: str, sha256: str | None) -> Arrival:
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

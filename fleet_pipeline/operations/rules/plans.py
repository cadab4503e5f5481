"""State rules about plan revisions."""

from typing import TYPE_CHECKING, Any

import pyarrow as pa
import sqlalchemy as sa

from fleet_pipeline.database import Probe
from fleet_pipeline.operations.rules.base import Findings, StateRule
from fleet_pipeline.operations.staging import Outcome
from fleet_pipeline.tabular import quoted

if TYPE_CHECKING:
    from fleet_pipeline.operations.staging import Staging


class NewRevisionIsNewer(StateRule):
    code = "stale_revision"
    doc = (
        "A task with a higher revision than the stored one has a newer `last_updated`: skipping it "
        "would retire the task by accident."
    )
    reads = "plan_revision", "last_updated"

    def find(self, staging: "Staging") -> sa.Select[Any]:
        rows, stored = staging.rows, staging.stored
        return staging.against_stored(
            stored.c.plan_revision.label("other_whole"), stored.c.external_updated_at.label("other_start")
        ).where(
            staging.has_outcome(Outcome.STALE, Outcome.CONFLICTING),
            rows.c.plan_revision > stored.c.plan_revision,
        )

    def explain(self, found: Findings) -> pa.Table:
        return found.issues(
            "last_updated",
            *("plan_revision ", found["plan_revision"], " is above the stored ", found["other_whole"]),
            *(", but last_updated is not newer than the stored ", found["other_start"]),
            found.either("other_start", "", "row"),
            ". Skipping the row would retire the task. Give it a newer last_updated.",
        )


class RetiredTasks(StateRule):
    code = "task_retired"
    doc = "A task that a new revision leaves out is retired, never deleted, and a warning names it."
    index = "plan_code", "plan_revision"
    compares_rows = True
    warns = True

    def find(self, staging: "Staging") -> sa.Select[Any]:
        rows, stored = staging.rows, staging.stored
        plans = (
            sa.select(
                rows.c.project_id, rows.c.plan_code, sa.func.max(rows.c.plan_revision).label("revision")
            )
            .where(staging.applies)
            .group_by(rows.c.project_id, rows.c.plan_code)
            .subquery("plans")
        )

        def of_plan(tasks: sa.FromClause) -> sa.ColumnElement[bool]:
            return sa.and_(tasks.c.project_id == plans.c.project_id, tasks.c.plan_code == plans.c.plan_code)

        tasks = stored.alias("tasks")
        highest = sa.select(sa.func.max(tasks.c.plan_revision)).where(of_plan(tasks)).correlate(plans)
        was_active = stored.c.plan_revision == highest.scalar_subquery()
        was_retired = sa.exists().where(staging.same_key, of_plan(stored), ~was_active).correlate(rows, plans)

        def left_behind(source: sa.FromClause, *conditions: sa.ColumnElement[bool]) -> sa.Select[Any]:
            return (
                sa.select(
                    source.c.external_system_id.label("other_key"),
                    source.c.plan_code.label("other_text"),
                    plans.c.revision.label("other_whole"),
                )
                .select_from(Probe(plans, source, of_plan(source)))
                .where(source.c.plan_revision < plans.c.revision, *conditions)
            )

        retired = sa.union_all(
            left_behind(stored, was_active, staging.survives),
            left_behind(rows, staging.applies, ~was_retired),
        )
        return sa.select(retired.subquery("retired"))

    def explain(self, found: Findings) -> pa.Table:
        return Findings(found.code, found.table, keys=found["other_key"]).issues(
            None,
            *("Task ", quoted(found["other_key"]), " is not in revision ", found["other_whole"], " of plan "),
            *(quoted(found["other_text"]), ", so it is retired."),
        )

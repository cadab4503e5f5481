"""Daily files that are late: one alert each, and a check that fails while any is."""

import hashlib

import dagster as dg

from fleet_pipeline.defs.operations.lineage import CONTAINERS
from fleet_pipeline.defs.resources import Fleet
from fleet_pipeline.defs.tables import table
from fleet_pipeline.operations.overdue import overdue_entities, queue_overdue_alert

MOST_SHOWN = 200


@dg.asset_check(asset=CONTAINERS)
def on_time(fleet: Fleet) -> dg.AssetCheckResult:
    """No project is late with a daily entity that it has delivered before."""
    with fleet.open() as installation, installation.database.session() as session:
        late = overdue_entities(session)
    if not late:
        return dg.AssetCheckResult(passed=True, description="Nothing is overdue.", metadata={"overdue": 0})
    rows = [
        {
            "project": each.project.name,
            "entity": each.entity,
            "last delivered (UTC)": f"{each.last_delivered_at:%Y-%m-%d %H:%M}",
        }
        for each in late[:MOST_SHOWN]
    ]
    return dg.AssetCheckResult(
        passed=False,
        severity=dg.AssetCheckSeverity.WARN,
        description=str(late[0]) + (f" {len(late) - 1:,} more are overdue." if late[1:] else ""),
        metadata={"overdue": len(late), "overdue files": table(list(rows[0]), rows)},
    )


job = dg.define_asset_job(
    "check_overdue", dg.AssetSelection.checks(on_time), description="Shows which daily files are overdue."
)


@dg.sensor(job=job, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def overdue_deliveries(context: dg.SensorEvaluationContext, fleet: Fleet) -> dg.SensorResult:
    """Alerts once for each daily entity that falls silent, and runs the check whenever the list changes."""
    with fleet.open() as installation, installation.database.session() as session:
        late = overdue_entities(session)
        for each in late:
            queue_overdue_alert(session, installation.settings, each)
    digest = hashlib.sha256("".join(map(str, late)).encode()).hexdigest()
    if digest == context.cursor:
        return dg.SensorResult(skip_reason=f"{len(late):,} overdue, as before.")
    return dg.SensorResult(run_requests=[dg.RunRequest()], cursor=digest)

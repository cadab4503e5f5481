"""Daily entities that a project has delivered before, and that are now late."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from fleet_pipeline.database import Session, now
from fleet_pipeline.ledger import Status, deliveries
from fleet_pipeline.ledger.outbox import queue_email, queue_webhook
from fleet_pipeline.operations.entities import ENTITIES
from fleet_pipeline.operations.projects import Project, all_projects
from fleet_pipeline.settings import Settings


@dataclass(frozen=True)
class Overdue:
    project: Project
    entity: str
    last_delivered_at: datetime

    def __str__(self) -> str:
        return (
            f"{self.entity} of project {self.project.name} is overdue: its last file came at "
            f"{self.last_delivered_at:%Y-%m-%d %H:%M} UTC, more than {self.project.overdue_hours} hours ago."
        )


def overdue_entities(session: Session, only: Project | None = None) -> list[Overdue]:
    projects = {each.name: each for each in ([only] if only else all_projects(session)) if each.overdue_hours}
    latest = (
        sa.select(deliveries.c.container, deliveries.c.kind, sa.func.max(deliveries.c.received_at))
        .where(
            deliveries.c.status != Status.WITHDRAWN, *([deliveries.c.container == only.name] if only else [])
        )
        .group_by(deliveries.c.container, deliveries.c.kind)
        .order_by(deliveries.c.container, deliveries.c.kind)
    )
    return [
        Overdue(projects[container], kind, received_at)
        for container, kind, received_at in session.rows(latest)
        if container in projects
        and kind in ENTITIES
        and ENTITIES[kind].daily
        and now() - received_at > timedelta(hours=projects[container].overdue_hours)
    ]


def queue_overdue_alert(session: Session, settings: Settings, overdue: Overdue) -> None:
    """Tell the sender and the operator, once for each time that the entity falls silent."""
    project, text = overdue.project, str(overdue)
    occasion = f"overdue/{project.name}/{overdue.entity}/{overdue.last_delivered_at.isoformat()}"
    if project.email:
        subject = f"[{project.name}] {overdue.entity} is overdue"
        body = f"{text}\n\nOn a day with nothing to report, deliver a file with only the header.\n"
        queue_email(session, f"{occasion}/email", project.name, project.email, subject, body)
    if settings.webhook_url:
        details = {"event": "overdue", "project": project.name, "entity": overdue.entity}
        queue_webhook(session, f"{occasion}/webhook", project.name, text, details)

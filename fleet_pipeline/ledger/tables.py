"""The ledger's tables. `container` says whose a row is: a project's name, or `lease-` and a company's."""

import sqlalchemy as sa

from fleet_pipeline.database import Instant, Words, metadata

batches = sa.Table(
    "batches",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", Words(100), nullable=False, unique=True),
    sa.Column("container", Words(63), nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("shown_revision", sa.Integer, nullable=False),
    sa.Index("ix_batches_container", "container", "id"),
)

deliveries = sa.Table(
    "deliveries",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("batch_id", sa.Integer, sa.ForeignKey("batches.id"), nullable=False),
    sa.Column("container", Words(63), nullable=False),
    sa.Column("name", Words(1024), nullable=False),
    sa.Column("kind", Words(63)),
    sa.Column("token", Words(32), nullable=False),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("arrived_at", Instant, nullable=False),
    sa.Column("received_at", Instant, nullable=False),
    sa.Column("root_version", Words(100)),
    sa.Column("sha256", Words(64)),
    sa.Column("status", Words(16), nullable=False),
    sa.Column("due_in_drop", sa.Integer),
    sa.Column("superseded_by", sa.Integer),
    sa.Column("decided_at", Instant),
    sa.Column("location", Words(255)),
    sa.Column("unfiled", sa.Boolean, nullable=False),
    sa.Column("outcome", Words(None)),
    sa.Index("ix_deliveries_batch", "batch_id"),
    sa.Index("ix_deliveries_status", "container", "status", "kind", "id"),
    sa.Index("ix_deliveries_unfiled", "unfiled", "container"),
    sa.Index("ix_deliveries_due", "due_in_drop"),
)

notifications = sa.Table(
    "notifications",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("occasion", Words(200), nullable=False, unique=True),
    sa.Column("container", Words(63)),
    sa.Column("recipients", Words(2000)),
    sa.Column("subject", Words(None), nullable=False),
    sa.Column("body", Words(None), nullable=False),
    sa.Column("attachments", Words(None), nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("next_attempt_at", Instant),
    sa.Column("sent_at", Instant),
    sa.Column("last_error", Words(None)),
    sa.Index("ix_notifications_due", "next_attempt_at"),
)

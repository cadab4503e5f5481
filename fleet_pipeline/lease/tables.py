"""The lease import's tables."""

import sqlalchemy as sa

from fleet_pipeline.database import Instant, Words, metadata

companies = sa.Table(
    "lease_companies",
    metadata,
    sa.Column("lease_id", Words(57), primary_key=True),
    sa.Column("schema_name", Words(255), nullable=False),
    sa.Column("schema_text", Words(None)),
    sa.Column("persist", sa.Boolean, nullable=False),
    sa.Column("reimport_all", sa.Boolean, nullable=False),
    sa.Column("terminate", sa.Boolean, nullable=False),
    sa.Column("guard_count", sa.Integer, nullable=False),
    sa.Column("guard_percent", sa.Integer, nullable=False),
    sa.Column("email", Words(2000)),
    sa.Column("fatal_email", Words(2000)),
    sa.Column("watch", sa.Boolean, nullable=False),
    sa.Column("cron", Words(255)),
    sa.Column("timezone", Words(64), nullable=False),
    sa.Column("cron_served_at", Instant, nullable=False),
    sa.Column("firestore_collection", Words(255)),
    sa.Column("publish_error", Words(None)),
)

sub_customers = sa.Table(
    "lease_sub_customers",
    metadata,
    sa.Column("lease_id", Words(57), sa.ForeignKey("lease_companies.lease_id"), primary_key=True),
    sa.Column("customer_account_number", Words(100), primary_key=True),
    sa.Column("sub_customer_id", Words(100), nullable=False),
    sa.Column("name", Words(255)),
    info={"rights": "SELECT, INSERT, DELETE"},
)

imports = sa.Table(
    "lease_imports",
    metadata,
    sa.Column("batch_id", sa.Integer, sa.ForeignKey("batches.id"), primary_key=True, autoincrement=False),
    sa.Column("lease_id", Words(57), sa.ForeignKey("lease_companies.lease_id"), nullable=False),
    sa.Column("request", Words(None), nullable=False),
    sa.Column("status", Words(24), nullable=False),
    sa.Column("next_stage", Words(16)),
    sa.Column("stopped_in", Words(16)),
    sa.Column("message", Words(None)),
    sa.Column("run_number", sa.Integer, nullable=False),
    sa.Column("counts", Words(None), nullable=False),
    sa.Column("findings", Words(None), nullable=False),
    sa.Column("outputs", Words(None), nullable=False),
    sa.Column("has_results", sa.Boolean, nullable=False),
    sa.Index("ix_lease_imports_company", "lease_id", "batch_id"),
    sa.Index("ix_lease_imports_unfinished", "next_stage"),
)

# It has no foreign keys, as a server would check them row by row.
stock = sa.Table(
    "lease_stock",
    metadata,
    sa.Column("lease_id", Words(57), primary_key=True),
    sa.Column("vrm", Words(100), primary_key=True),
    sa.Column("stock_id", Words(32), nullable=False),
    sa.Column("contract_status", Words(16), nullable=False),
    sa.Column("doc_hash", Words(64), nullable=False),
    sa.Column("active_policies", sa.Integer, nullable=False),
    sa.Column("active_benefits", sa.Integer, nullable=False),
    sa.Column("batch_id", sa.Integer, nullable=False),
    sa.Column("published", sa.Boolean, nullable=False),
    sa.Column("document", Words(None), nullable=False),
)

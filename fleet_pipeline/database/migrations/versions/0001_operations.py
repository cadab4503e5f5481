"""The ledger, projects, reference data and the eight entities."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op

from fleet_pipeline.database import Exact, Instant, Words

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "batches",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("name", Words(100), nullable=False, unique=True),
        sa.Column("container", Words(63), nullable=False),
        sa.Column("created_at", Instant, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("shown_revision", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.Index("ix_batches_container", "container", "id"),
    )
    op.create_table(
        "notifications",
        sa.Column("id", sa.Integer, nullable=False),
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
        sa.PrimaryKeyConstraint("id"),
        sa.Index("ix_notifications_due", "next_attempt_at"),
    )
    op.create_table(
        "projects",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("name", Words(63), nullable=False, unique=True),
        sa.Column("timezone", Words(64), nullable=False),
        sa.Column("date_order", Words(3)),
        sa.Column("decimal_mark", Words(1)),
        sa.Column("repeated_hour", Words(7)),
        sa.Column("email", Words(2000)),
        sa.Column("overdue_hours", sa.Integer, nullable=False),
        sa.Column("created_at", Instant, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "components",
        sa.Column("project_id", sa.Integer, sa.ForeignKey("projects.id"), nullable=False),
        sa.Column("component_serial_number", Words(100), nullable=False),
        sa.Column("product_group_code", Words(100), nullable=False),
        sa.PrimaryKeyConstraint("project_id", "component_serial_number"),
    )
    op.create_table(
        "deliveries",
        sa.Column("id", sa.Integer, nullable=False),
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
        sa.PrimaryKeyConstraint("id"),
        sa.Index("ix_deliveries_batch", "batch_id"),
        sa.Index("ix_deliveries_due", "due_in_drop"),
        sa.Index("ix_deliveries_status", "container", "status", "kind", "id"),
        sa.Index("ix_deliveries_unfiled", "unfiled", "container"),
    )
    op.create_table(
        "measurement_types",
        sa.Column("project_id", sa.Integer, sa.ForeignKey("projects.id"), nullable=False),
        sa.Column("measurement_type_code", Words(100), nullable=False),
        sa.Column("unit", Words(255), nullable=False),
        sa.Column("min_value", Exact),
        sa.Column("max_value", Exact),
        sa.PrimaryKeyConstraint("project_id", "measurement_type_code"),
    )
    op.create_table(
        "product_groups",
        sa.Column("project_id", sa.Integer, sa.ForeignKey("projects.id"), nullable=False),
        sa.Column("product_group_code", Words(100), nullable=False),
        sa.Column("name", Words(255)),
        sa.PrimaryKeyConstraint("project_id", "product_group_code"),
    )
    op.create_table(
        "slots",
        sa.Column("project_id", sa.Integer, sa.ForeignKey("projects.id"), nullable=False),
        sa.Column("product_group_code", Words(100), nullable=False),
        sa.Column("slot_position", Words(100), nullable=False),
        sa.PrimaryKeyConstraint("project_id", "product_group_code", "slot_position"),
    )
    op.create_table(
        "vehicles",
        sa.Column("project_id", sa.Integer, sa.ForeignKey("projects.id"), nullable=False),
        sa.Column("vehicle_number", Words(100), nullable=False),
        sa.Column("vehicle_type", Words(255)),
        sa.Column("description", Words(4000)),
        sa.PrimaryKeyConstraint("project_id", "vehicle_number"),
    )
    _create_entity(
        "vehicle_configurations",
        ["external_system_id"],
        lambda: [
            sa.Column("external_system_id", Words(100), nullable=False),
            sa.Column("vehicle_number", Words(100), nullable=False),
            sa.Column("component_serial_number", Words(100), nullable=False),
            sa.Column("product_group_code", Words(100), nullable=False),
            sa.Column("slot_position", Words(100), nullable=False),
            sa.Column("mounted_at", Instant, nullable=False),
            sa.Column("mount_odometer_km", Exact),
            sa.Column("dismounted_at", Instant),
            sa.Column("dismount_odometer_km", Exact),
            sa.Column("dismount_reason", Words(255)),
            sa.Column("mount_day", sa.Date),
            sa.Column("dismount_day", sa.Date),
        ],
    )
    op.create_index(
        "ix_vehicle_configurations_component_serial_number",
        "vehicle_configurations",
        ["project_id", "component_serial_number", "mounted_at"],
    )
    op.create_index(
        "ix_vehicle_configurations_vehicle_number",
        "vehicle_configurations",
        ["project_id", "vehicle_number", "product_group_code", "slot_position", "mounted_at"],
    )
    _create_entity(
        "maintenance_plans",
        ["external_system_id"],
        lambda: [
            sa.Column("external_system_id", Words(100), nullable=False),
            sa.Column("plan_code", Words(100), nullable=False),
            sa.Column("plan_revision", sa.BigInteger, nullable=False),
            sa.Column("task_name", Words(255), nullable=False),
            sa.Column("product_group_code", Words(100)),
            sa.Column("interval_km", Exact),
            sa.Column("interval_days", sa.BigInteger),
        ],
    )
    op.create_index(
        "ix_maintenance_plans_plan_code", "maintenance_plans", ["project_id", "plan_code", "plan_revision"]
    )
    _create_entity(
        "cleaning_records",
        ["external_system_id"],
        lambda: [
            sa.Column("external_system_id", Words(100), nullable=False),
            sa.Column("vehicle_number", Words(100), nullable=False),
            sa.Column("cleaned_at", Instant, nullable=False),
            sa.Column("cleaning_type", Words(255)),
            sa.Column("toilet_emptied", sa.Boolean),
            sa.Column("location", Words(255)),
        ],
    )
    _create_entity(
        "defects",
        ["external_system_id"],
        lambda: [
            sa.Column("external_system_id", Words(100), nullable=False),
            sa.Column("vehicle_number", Words(100)),
            sa.Column("component_serial_number", Words(100)),
            sa.Column("product_group_code", Words(100)),
            sa.Column("slot_position", Words(100)),
            sa.Column("reported_at", Instant, nullable=False),
            sa.Column("resolved_at", Instant),
            sa.Column("description", Words(4000)),
            sa.Column("severity", Words(255)),
            sa.Column("category", Words(255)),
            sa.Column("fault_indication_code", Words(255)),
            sa.Column("cause_code", Words(255)),
            sa.Column("action_code", Words(255)),
        ],
    )
    _create_entity(
        "maintenance_records",
        ["external_system_id"],
        lambda: [
            sa.Column("external_system_id", Words(100), nullable=False),
            sa.Column("vehicle_number", Words(100), nullable=False),
            sa.Column("component_serial_number", Words(100)),
            sa.Column("task_external_system_id", Words(100)),
            sa.Column("started_at", Instant),
            sa.Column("completed_at", Instant, nullable=False),
            sa.Column("odometer_km", Exact),
            sa.Column("workshop", Words(255)),
            sa.Column("action_code", Words(255)),
            sa.Column("cause_code", Words(255)),
            sa.Column("description", Words(4000)),
        ],
    )
    _create_entity(
        "measurements",
        ["external_system_id"],
        lambda: [
            sa.Column("external_system_id", Words(100), nullable=False),
            sa.Column("vehicle_number", Words(100), nullable=False),
            sa.Column("component_serial_number", Words(100), nullable=False),
            sa.Column("product_group_code", Words(100)),
            sa.Column("slot_position", Words(100)),
            sa.Column("measurement_type_code", Words(100), nullable=False),
            sa.Column("value", Exact, nullable=False),
            sa.Column("unit", Words(255), nullable=False),
            sa.Column("measured_at", Instant, nullable=False),
        ],
    )
    _create_entity(
        "vehicle_out_of_service",
        ["external_system_id"],
        lambda: [
            sa.Column("external_system_id", Words(100), nullable=False),
            sa.Column("vehicle_number", Words(100), nullable=False),
            sa.Column("started_at", Instant, nullable=False),
            sa.Column("ended_at", Instant),
            sa.Column("category", Words(255)),
            sa.Column("reason", Words(255)),
        ],
    )
    _create_entity(
        "vehicle_readings",
        ["vehicle_number", "reading_date"],
        lambda: [
            sa.Column("vehicle_number", Words(100), nullable=False),
            sa.Column("reading_date", sa.Date, nullable=False),
            sa.Column("odometer_km", Exact, nullable=False),
            sa.Column("external_system_id", Words(100)),
        ],
    )


def _create_entity(name: str, key: list[str], own_columns: Callable[[], list[sa.Column[Any]]]) -> None:
    def columns() -> list[sa.Column[Any]]:
        return [
            sa.Column("project_id", sa.Integer, nullable=False),
            *own_columns(),
            sa.Column("external_updated_at", Instant),
            sa.Column("delivery_id", sa.Integer, nullable=False),
            sa.Column("source_row", sa.Integer, nullable=False),
        ]

    op.create_table(
        name,
        *columns(),
        sa.Column("fingerprint", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("project_id", *key),
    )
    op.create_table(
        f"{name}_history",
        *columns(),
        sa.Column("replaced_by_delivery_id", sa.Integer, nullable=False),
        sa.Index(f"ix_{name}_history", "project_id", *key),
    )

"""The promote procedures take the argument `is_scattered`. No table changes."""

from alembic import op

revision = "0003"
down_revision = "0002"

ENTITIES = (
    "cleaning_records",
    "defects",
    "maintenance_plans",
    "maintenance_records",
    "measurements",
    "vehicle_configurations",
    "vehicle_out_of_service",
    "vehicle_readings",
)


def upgrade() -> None:
    # PostgreSQL would keep a procedure with other arguments beside the new one.
    if op.get_bind().dialect.name == "postgresql":
        for entity in ENTITIES:
            op.execute(f"DROP PROCEDURE IF EXISTS promote_{entity}(INTEGER)")

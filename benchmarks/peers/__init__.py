"""The other ways to load a defects file. Each fills a table `defects`, keyed by `external_system_id`."""

COLUMNS = [
    "external_system_id",
    "vehicle_number",
    "component_serial_number",
    "product_group_code",
    "slot_position",
    "reported_at",
    "resolved_at",
    "description",
    "severity",
    "category",
    "fault_indication_code",
    "cause_code",
    "action_code",
    "last_updated",
]
KEY = COLUMNS[0]
TIMESTAMPS = ["reported_at", "resolved_at", "last_updated"]

_TYPED = ", ".join(f"{name} {'timestamptz' if name in TIMESTAMPS else 'text'}" for name in COLUMNS)
CREATE_TABLE = f"CREATE TABLE defects ({_TYPED}, PRIMARY KEY ({KEY}))"
CREATE_STAGING = "CREATE TEMPORARY TABLE staged (LIKE defects)"
GUARDED_UPSERT = (
    f"INSERT INTO defects SELECT * FROM staged ON CONFLICT ({KEY}) DO UPDATE SET "
    f"{', '.join(f'{name} = excluded.{name}' for name in COLUMNS[1:])} "
    "WHERE excluded.last_updated > defects.last_updated"
)

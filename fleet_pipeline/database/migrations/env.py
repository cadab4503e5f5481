"""Alembic's entry point. `fleet_pipeline.database.upgrade` hands it an open transaction."""

from alembic import context

from fleet_pipeline.database.catalog import VERSION_TABLE, metadata

context.configure(
    connection=context.config.attributes["connection"],
    version_table=VERSION_TABLE.name,
    # For its naming convention.
    target_metadata=metadata,
)
context.run_migrations()

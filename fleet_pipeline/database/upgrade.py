"""Brings a database to the current schema: Alembic for tables, then views and procedures anew."""

from alembic import command
from alembic.config import Config

from fleet_pipeline.database.catalog import Schema
from fleet_pipeline.database.engine import MIGRATIONS
from fleet_pipeline.database.scripts import create_view
from fleet_pipeline.database.session import Session


def upgrade(session: Session, schema: Schema) -> None:
    dialect = session.dialect
    config = Config(attributes={"connection": session.connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with session.transaction():
        # A view would stand in the way of a change to its tables.
        session.run_script(f"DROP VIEW IF EXISTS {view.name}" for view in reversed(schema.views))
        command.upgrade(config, "head")
        session.run_script(create_view(dialect, view) for view in schema.views)
        for procedure in schema.procedures(dialect):
            session.run_script(dialect.define_procedure(procedure))

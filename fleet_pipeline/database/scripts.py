"""The schema as SQL scripts, for a DBA to review and apply."""

from collections.abc import Iterable

import sqlalchemy as sa

from fleet_pipeline.database.catalog import Schema, View, metadata
from fleet_pipeline.database.dialect import Dialect
from fleet_pipeline.database.engine import VERSION_TABLE, schema_versions

SERVERS = ("postgresql", "mssql")


def create_view(dialect: Dialect, view: View) -> str:
    return f"CREATE VIEW {view.name} AS\n-- {view.purpose}\n{dialect.render(view.query)}"


def render_scripts(dialect: Dialect, schema: Schema) -> dict[str, str]:
    """Each script's file name and text, in the order in which to apply them."""

    def script(purpose: str, statements: Iterable[str]) -> str:
        body = "\n".join(statement + dialect.statement_end for statement in statements)
        return f"-- {purpose}\n-- Written by `fleet-pipeline db scripts`; don't edit.\n\n{body}"

    version = sa.Table(
        VERSION_TABLE.name, sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True)
    )
    return {
        "1_tables.sql": script(
            "Tables and indexes.",
            (each for table in metadata.sorted_tables for each in dialect.create_table(table)),
        ),
        "2_views.sql": script("Views for reporting.", (create_view(dialect, view) for view in schema.views)),
        "3_procedures.sql": script(
            "Three procedures per entity. They work on the tables of staging.sql.",
            (
                each
                for procedure in schema.procedures(dialect)
                for each in dialect.define_procedure(procedure)
            ),
        ),
        "4_version.sql": script(
            "Marks the schema as complete, and says which version it is.",
            [
                *dialect.create_table(version),
                dialect.render(version.insert().values(version_num=schema_versions()[-1])),
            ],
        ),
        "staging.sql": script(
            "For reference only: the temporary tables that a load makes for itself and drops again.",
            (each for table in schema.work_tables(dialect) for each in dialect.create_table(table)),
        ),
    }

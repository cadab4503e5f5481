"""`export` and `history`."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from fleet_pipeline.cli.arguments import ProjectName
from fleet_pipeline.cli.terminal import examples

app = typer.Typer()


class Format(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"


@app.command(epilog=examples("export north defects > defects.csv"))
def export(
    name: ProjectName,
    table: Annotated[str, typer.Argument(metavar="TABLE", help="An entity, or component_mileage.")],
    form: Annotated[Format, typer.Option("--format")] = Format.CSV,
) -> None:
    """Write a table to standard output, sorted by key."""
    from fleet_pipeline.assembly import open_installation
    from fleet_pipeline.operations.exports import export_query
    from fleet_pipeline.operations.projects import find_project
    from fleet_pipeline.tabular import write_csv
    from fleet_pipeline.tabular.json_lines import write_json_lines

    with open_installation().database.session() as session:
        query = export_query(find_project(session, name), table)
        if form is Format.CSV:
            write_csv(session.fetch(query), sys.stdout.buffer, query.selected_columns.keys())
        else:
            write_json_lines(session.fetch(query), sys.stdout.buffer)

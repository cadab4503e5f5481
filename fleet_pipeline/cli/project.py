"""`project`: registering projects, their settings, and their senders' upload URLs."""

from typing import Annotated

import typer

from fleet_pipeline.cli.arguments import ProjectName
from fleet_pipeline.cli.terminal import examples, say

app = typer.Typer(help="Register fleets, and show or change their settings.", no_args_is_help=True)


@app.command(epilog=examples("project create north --timezone Europe/Oslo --date-order dmy --decimal-mark ,"))
def create(
    name: ProjectName,
    timezone: Annotated[str | None, typer.Option()] = None,
    date_order: Annotated[str | None, typer.Option()] = None,
    decimal_mark: Annotated[str | None, typer.Option()] = None,
    repeated_hour: Annotated[str | None, typer.Option()] = None,
    email: Annotated[str | None, typer.Option()] = None,
    overdue_hours: Annotated[int | None, typer.Option()] = None,
) -> None:
    """Register a project and make its container."""
    from fleet_pipeline.assembly import open_installation
    from fleet_pipeline.operations.projects import create_project

    given = {
        "timezone": timezone,
        "date_order": date_order,
        "decimal_mark": decimal_mark,
        "repeated_hour": repeated_hour,
        "email": email,
        "overdue_hours": overdue_hours,
    }
    installation = open_installation()
    create_project(installation, name, **{key: value for key, value in given.items() if value is not None})
    say(f"Project {name} takes deliveries in {installation.storage.container(name).location}")

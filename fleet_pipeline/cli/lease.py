"""`lease`: lease companies, their imports and their stock."""

import typer

from fleet_pipeline.cli import lease_companies, lease_imports

app = typer.Typer(help="Register lease companies, and import their fleet snapshots.", no_args_is_help=True)
app.add_typer(lease_companies.app)
app.add_typer(lease_imports.app)

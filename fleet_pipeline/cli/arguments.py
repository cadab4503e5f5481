"""Arguments that several commands take, with their shell completion."""

from typing import Annotated

import typer


def entity_names() -> list[str]:
    from fleet_pipeline.operations.entities import ENTITIES

    return list(ENTITIES)


ProjectName = Annotated[str, typer.Argument(metavar="NAME", help="The project.", show_default=False)]

"""One module per entity, named for it, that declares `ENTITY`."""

from importlib import import_module
from pkgutil import iter_modules

from fleet_pipeline.errors import SetupError
from fleet_pipeline.operations.entity import Entity

_declared: list[Entity] = [import_module(f"{__name__}.{each.name}").ENTITY for each in iter_modules(__path__)]

AWAITED = {entity.waits_for.entity for entity in _declared if entity.waits_for}
"""The entities whose rejection holds others."""

ENTITIES = {
    entity.name: entity
    for entity in sorted(_declared, key=lambda each: (each.name not in AWAITED, not each.daily, each.name))
}
"""In the order in which a batch loads them."""


def entity_named(name: str) -> Entity:
    if name not in ENTITIES:
        raise SetupError(f"There is no entity {name!r}. The entities are: {', '.join(ENTITIES)}.")
    return ENTITIES[name]

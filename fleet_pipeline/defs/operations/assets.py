"""One asset for each entity, with its check, and the job that runs them for a batch."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from fleet_pipeline.defs import tags
from fleet_pipeline.defs.operations.lineage import asset_key, entity_spec, misnamed_spec
from fleet_pipeline.defs.operations.verdicts import CHECK, follower_events, own_events
from fleet_pipeline.defs.resources import Fleet
from fleet_pipeline.ledger import Ledger, deliveries
from fleet_pipeline.operations.entities import ENTITIES
from fleet_pipeline.operations.running import KINDS, run_entity
from fleet_pipeline.settings import Settings

BATCHES = dg.DynamicPartitionsDefinition(name="batches")

# An asset that is left out would lose its place in the order and its power to block.
batch_job = dg.define_asset_job(
    "load_batch",
    dg.AssetSelection.assets(*map(asset_key, KINDS)),
    description="Validates and loads one batch of one project. Started by hand, it reads every file again.",
)


def batch_assets(settings: Settings) -> list[dg.AssetsDefinition]:
    return [
        _asset(kind, entity_spec(ENTITIES[kind], settings) if kind else misnamed_spec()) for kind in KINDS
    ]


def _asset(kind: str | None, spec: dg.AssetSpec) -> dg.AssetsDefinition:
    check = dg.AssetCheckSpec(
        CHECK,
        asset=spec.key,
        description="Fails with an error if a file was rejected, and with a warning while one is held.",
        blocking=True,
        partitions_def=BATCHES,
    )

    @dg.multi_asset(
        name=spec.key.path[-1],
        description=spec.description,
        specs=[spec.replace_attributes(partitions_def=BATCHES, skippable=True)],
        check_specs=[check],
        op_tags={tags.PRIORITY: str(-KINDS.index(kind))},
    )
    def load(context: dg.AssetExecutionContext, fleet: Fleet) -> Iterator[Any]:
        tags.tag_with_container(context)
        replay = not tags.asked_for_by_ledger(context.run)
        followers = []
        with fleet.open() as installation:
            result = run_entity(installation, context.partition_key, kind, replay=replay)
            batch = result.batch
            location = installation.storage.container(batch.container).location
            with installation.database.session() as session:
                ledger = Ledger(session, batch.container)
                if result.holds_others:
                    followers = ledger.find(deliveries.c.batch_id == batch.id)
                # The last step, which nothing can block.
                if kind is KINDS[-1] and not replay:
                    ledger.mark_shown(batch)
        yield from own_events(kind, result, location)
        if result.holds_others:
            yield from follower_events(kind, batch, followers, location)

    return load

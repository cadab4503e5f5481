"""The sample fleet of `fleet-pipeline demo`."""

from fleet_pipeline.demo import lease, operations
from fleet_pipeline.installation import Installation


def prepare(installation: Installation) -> list[str]:
    """Deliver whatever part of the demo is not there yet, for the sensors to load. Returns what to tell."""
    return [*operations.prepare(installation), *lease.prepare(installation)]

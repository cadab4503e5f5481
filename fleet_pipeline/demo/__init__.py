"""The sample fleet of `fleet-pipeline demo`."""

from importlib import import_module
from importlib.util import find_spec

from fleet_pipeline.demo import operations
from fleet_pipeline.installation import Installation


def prepare(installation: Installation) -> list[str]:
    """Deliver whatever part of the demo is not there yet, for the sensors to load. Returns what to tell."""
    lines = operations.prepare(installation)
    if find_spec("fleet_pipeline.demo.lease"):
        lines += import_module("fleet_pipeline.demo.lease").prepare(installation) or []
    return lines

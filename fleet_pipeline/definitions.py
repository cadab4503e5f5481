"""The Dagster code location."""

from fleet_pipeline.defs.location import code_location

defs = code_location()

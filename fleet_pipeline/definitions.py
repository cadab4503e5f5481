"""The Dagster code location."""

from fleet_pipeline.defs.location import definitions

defs = definitions()

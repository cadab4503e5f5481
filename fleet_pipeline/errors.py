"""The failures that are expected, and so end in a message and never in a traceback.

A fault in a sender's file is not among them: it is data, see `fleet_pipeline.tabular`.
"""


class FleetError(Exception):
    """Its text is meant for the operator and holds no secret."""


class SetupError(FleetError):
    """Wrong usage or set-up. Trying again won't help until somebody changes something."""


class Outage(FleetError):
    """The database, the storage or the disk is unavailable. Worth retrying; never a file's fault."""

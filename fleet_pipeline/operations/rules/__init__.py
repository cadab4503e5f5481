"""The rules that declarations are made of. Row rules run on Arrow columns, state rules in SQL."""

from fleet_pipeline.operations.rules.base import RowRule, Rows, StateRule
from fleet_pipeline.operations.rules.mounts import NoOverlap, WasMounted
from fleet_pipeline.operations.rules.plans import NewRevisionIsNewer, RetiredTasks
from fleet_pipeline.operations.rules.readings import OdometerNeverFalls
from fleet_pipeline.operations.rules.rows import (
    AboveZero,
    After,
    AtLeastOne,
    FitsMeasurementType,
    InProductGroup,
    NotBefore,
    NotBelow,
    OnlyWith,
    ZeroOrMore,
)

__all__ = [
    "AboveZero",
    "After",
    "AtLeastOne",
    "FitsMeasurementType",
    "InProductGroup",
    "NewRevisionIsNewer",
    "NoOverlap",
    "NotBefore",
    "NotBelow",
    "OdometerNeverFalls",
    "OnlyWith",
    "RetiredTasks",
    "RowRule",
    "Rows",
    "StateRule",
    "WasMounted",
    "ZeroOrMore",
]

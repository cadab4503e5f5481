"""Turns the bytes of a CSV file into typed Arrow columns and row issues. Knows nothing of fleets."""

from fleet_pipeline.tabular import lazy_pandas
from fleet_pipeline.tabular.block import Block
from fleet_pipeline.tabular.codes import CODES
from fleet_pipeline.tabular.columns import Boolean, Column, Date, Number, Text, Timestamp, Whole
from fleet_pipeline.tabular.conventions import Conventions
from fleet_pipeline.tabular.faults import ISSUE_SCHEMA, NO_ISSUES, FileFault, issues
from fleet_pipeline.tabular.log import Cause, IssueLog, issue_line
from fleet_pipeline.tabular.reports import write_failing_rows, write_issue_lines, write_issues_json
from fleet_pipeline.tabular.sheet import Sheet
from fleet_pipeline.tabular.source import refuse_if_too_large
from fleet_pipeline.tabular.spreadsheet import spreadsheet_safe, write_csv
from fleet_pipeline.tabular.suggestions import Suggester
from fleet_pipeline.tabular.wording import quoted
from fleet_pipeline.tabular.zones import local_days

__all__ = [
    "CODES",
    "ISSUE_SCHEMA",
    "NO_ISSUES",
    "Block",
    "Boolean",
    "Cause",
    "Column",
    "Conventions",
    "Date",
    "FileFault",
    "IssueLog",
    "Number",
    "Sheet",
    "Suggester",
    "Text",
    "Timestamp",
    "Whole",
    "issue_line",
    "issues",
    "local_days",
    "quoted",
    "refuse_if_too_large",
    "spreadsheet_safe",
    "write_csv",
    "write_failing_rows",
    "write_issue_lines",
    "write_issues_json",
]

lazy_pandas.install()

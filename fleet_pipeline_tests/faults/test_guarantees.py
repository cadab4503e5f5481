import re
from pathlib import Path

SUITE = Path(__file__).parents[1]
PAGE = (SUITE.parent / "docs" / "guarantees.md").read_text(encoding="utf-8")


def test_every_guarantee_names_tests_that_exist():
    sources = (path.read_text(encoding="utf-8") for path in SUITE.rglob("test_*.py"))
    defined = {name for source in sources for name in re.findall(r"def (test_\w+)\(", source)}
    tables = re.findall(r"\| tests \|\n.*\n((?:\|.*\n)+)", PAGE)
    named = [re.findall(r"`(test_\w+)`", row) for table in tables for row in table.splitlines()]

    assert named and all(named)
    assert {name for row in named for name in row} - defined == set()

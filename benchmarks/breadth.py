"""Times `load` for every entity and file form, at three sizes, on each database."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks import fleet
from benchmarks.fleet import Columns, Form
from benchmarks.product import DATABASES, installations, scratch_folder
from benchmarks.timing import Timing, machine, print_table

GOAL = 3
"""How many times slower than clean defects a case may be."""


@dataclass(frozen=True)
class Case:
    title: str
    entity: str = "defects"
    form: Form = field(default_factory=Form)
    project_options: tuple[str, ...] = ()
    rejected: bool = False


def changing(name: str, change: Callable[[np.ndarray, Columns], pa.Array], **form: object) -> Form:
    return Form(change=lambda rows, columns: {name: change(rows, columns)}, **form)


def described(more: str, **form: object) -> Form:
    def longer(rows: np.ndarray, columns: Columns) -> pa.Array:
        return pc.binary_join_element_wise(columns["description"], more, " ")

    return changing("description", longer, **form)


CASES = [
    Case("defects"),
    *(Case(name, name) for name in fleet.MAKERS if name != "defects"),
    Case(
        "defects with random keys",
        form=changing("external_system_id", lambda rows, _: fleet.code("", fleet.noise(rows, 30, 2**62), 20)),
    ),
    Case("defects with 400 characters of text", form=described("Seen again at the depot. " * 15 + "End.")),
    Case("defects with quoted line breaks", form=described('at "the depot",\nagain', quoted=True)),
    Case("defects in Windows-1252", form=described("vérifié à Besançon", encoding="cp1252")),
    Case(
        "defects in local time, day first",
        form=Form(timestamps="%d/%m/%Y %H:%M:%S", timezone="Asia/Kolkata"),
        project_options=("--timezone", "Asia/Kolkata", "--date-order", "dmy"),
    ),
    Case("measurements with semicolons and decimal commas", "measurements", Form(";", ",")),
    Case(
        "defects that all fail a row rule",
        form=changing("reported_at", lambda rows, _: fleet.code("day ", rows, 1)),
        rejected=True,
    ),
    Case(
        "measurements that all fail a state rule",
        "measurements",
        changing("measured_at", lambda rows, _: fleet.moment(-fleet.DAY - rows)),
        rejected=True,
    ),
    Case(
        "defects with 100,000 unknown codes",
        form=changing("component_serial_number", lambda rows, _: fleet.code("WX-", rows % 100_000, 5)),
        rejected=True,
    ),
]


def measure(cases: list[Case], sizes: list[int], databases: list[str], runs: int) -> Iterator[list[str]]:
    clean: dict[str, float] = {}
    with scratch_folder() as folder, installations() as install:

        def once(case: Case, database: str, file: Path) -> Timing:
            # The other entities refer to mounts and tasks, which these two files bring themselves.
            groundwork = case.entity not in ("vehicle_configurations", "maintenance_plans")
            with install(database) as product:
                product.set_up(case.project_options, groundwork=groundwork)
                return product.load(file, expect=int(case.rejected))

        for case in cases:
            files = [
                fleet.write(
                    folder / f"{case.entity}_{size}.csv", fleet.MAKERS[case.entity], range(size), case.form
                )
                for size in sizes
            ]
            for database in databases:
                timings = [Timing.median(once(case, database, file) for _ in range(runs)) for file in files]
                ratio = timings[-1].seconds / clean.setdefault(database, timings[-1].seconds)
                yield [
                    case.title,
                    database,
                    *(f"{timing.seconds:.2f} s" for timing in timings),
                    f"{timings[-1].mebibytes:,.0f} MiB",
                    f"{ratio:.1f}×{'' if ratio <= GOAL else ': missed'}",
                ]
            for file in files:
                file.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 100_000, 1_000_000])
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--only", nargs="+", default=[""], help="words from the titles of the cases to run")
    options = parser.parse_args()
    cases = [CASES[0], *(case for case in CASES[1:] if any(word in case.title for word in options.only))]
    print(machine())
    print_table(
        ["file", "database", *(f"{size:,} rows" for size in options.sizes), "memory", "against defects"],
        measure(cases, options.sizes, options.databases, options.runs),
    )


if __name__ == "__main__":
    main()

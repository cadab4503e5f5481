"""Times a first load of each entity at a large size, and a daily file against a small and a large table."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import fleet
from benchmarks.product import DATABASES, PROJECT, Product, installations, scratch_folder
from benchmarks.timing import Timing, machine, print_table

DAILY_ROWS = 1_000
DAYS = 5


def daily(product: Product, folder: Path, entity: str, stored: int) -> float:
    """Half of each day's file updates the newest stored rows, and half of it is new."""

    def file(day: int) -> Path:
        updated = fleet.moment(np.full(DAILY_ROWS, fleet.SPAN + (400 + day) * fleet.DAY))
        form = fleet.Form(change=lambda rows, columns: {"last_updated": updated})
        start = stored + (day - 1) * DAILY_ROWS // 2
        return fleet.write(
            folder / f"{entity}_1.csv", fleet.MAKERS[entity], range(start, start + DAILY_ROWS), form
        )

    product.let_settle()
    return Timing.median(product.load(file(day)) for day in range(DAYS)).seconds


def measure(entities: list[str], database: str, sizes: list[int]) -> Iterator[list[str]]:
    with scratch_folder() as folder, installations() as install:
        for entity in entities:
            firsts, dailies, mileage = [], [], ""
            for size in sizes:
                with install(database) as product:
                    product.set_up(groundwork=entity not in ("vehicle_configurations", "maintenance_plans"))
                    firsts.append(
                        product.load(
                            fleet.write(folder / f"{entity}_1.csv", fleet.MAKERS[entity], range(size))
                        )
                    )
                    dailies.append(daily(product, folder, entity, size))
                    if entity == "vehicle_readings":
                        mileage = f"{product.run('export', PROJECT, 'component_mileage').seconds:.2f} s"
            yield [
                entity,
                *(str(first) for first in firsts),
                f"{firsts[-1].seconds / firsts[-2:][0].seconds:.1f}×",
                *(f"{seconds:.2f} s" for seconds in dailies),
                f"{dailies[-1] / dailies[0]:.2f}×",
                mileage,
            ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000, 10_000_000])
    parser.add_argument("--database", choices=DATABASES, default="postgresql")
    parser.add_argument("--entities", nargs="+", choices=fleet.MAKERS, default=list(fleet.MAKERS))
    options = parser.parse_args()
    print(f"{machine()}, {options.database}")
    header = [
        "entity",
        *(f"first load of {size:,}" for size in options.sizes),
        "growth of the last",
        *(f"daily file into {size:,}" for size in options.sizes),
        "growth of the daily file",
        "export of the mileage",
    ]
    print_table(header, measure(options.entities, options.database, options.sizes))


if __name__ == "__main__":
    main()

"""Times loads on PostgreSQL without each index that is not a key's, and with foreign keys added."""

import argparse
from collections.abc import Iterator

from benchmarks import fleet
from benchmarks.product import administer, installations, scratch_folder
from benchmarks.scale import daily
from benchmarks.timing import machine, print_table
from fleet_pipeline.operations.entities import ENTITIES

LONGEST_SECONDS = 10
FOREIGN_KEYS = [
    f"ALTER TABLE defects ADD FOREIGN KEY (project_id, {column}) REFERENCES {register}"
    for column, register in (("vehicle_number", "vehicles"), ("component_serial_number", "components"))
]


def changes() -> Iterator[tuple[str, str, list[str]]]:
    """The entity to load, a title, and the statements that change the schema."""
    yield "defects", "as shipped", []
    yield "defects", "with foreign keys to vehicles and components", FOREIGN_KEYS
    for name, entity in ENTITIES.items():
        if entity.indexes:
            yield name, "as shipped", []
        for index in sorted(index.name for index in entity.table.indexes):
            yield name, f"without {index}", [f"DROP INDEX {index}"]


def measure(rows: int) -> Iterator[list[str]]:
    with scratch_folder() as folder, installations() as install:
        for entity, title, statements in changes():
            with install("postgresql") as product:
                product.set_up(groundwork=entity == "defects")
                if statements:
                    administer(product.environment["FLEET_DATABASE_URL"], *statements)
                first = product.load(
                    fleet.write(folder / f"{entity}_1.csv", fleet.MAKERS[entity], range(rows))
                )
                product.wrapper = ["timeout", str(LONGEST_SECONDS)]
                try:
                    day = f"{daily(product, folder, entity, rows):.2f} s"
                except SystemExit as failure:
                    if "status 124" not in str(failure):
                        raise
                    day = f"over {LONGEST_SECONDS} s"
                yield [entity, title, f"{first.seconds:.2f} s", day]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500_000)
    rows = parser.parse_args().rows
    print(machine())
    print_table(["entity", "schema", f"first load of {rows:,}", "daily file into that"], measure(rows))


if __name__ == "__main__":
    main()

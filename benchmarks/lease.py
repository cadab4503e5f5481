"""A large lease snapshot, and the next day's: `python -m benchmarks.lease [--policies N] [--runs N]`."""

import argparse
import random
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from string import ascii_uppercase

from benchmarks.product import Product, let_settle, new_database, scratch_folder
from benchmarks.timing import Timing, machine, print_table
from fleet_pipeline_tests.services.postgres import Postgres

COMPANY = "acme"
CUSTOMERS = 500
MODELS = ["Ford,Transit Custom", "Vauxhall,Vivaro", "Renault,Master", "Volkswagen,Golf", "Toyota,Corolla"]
FLEET_HEADER = (
    "policy_number,vrm,vin,make,model,registration_date,customer_account_number,customer_name,"
    "driver_name,driver_email,policy_type,start_date,end_date,deleted\n"
)
STEPS = ("first snapshot", "next day, 1% changed", "the same, without its benefits file")


def fleet_row(number: int, end_year: int = 2028, deleted: str = "no") -> str:
    """Each policy has a vehicle of its own, which makes the most documents."""
    rest, letters = number, ""
    for _ in range(5):
        rest, letter = divmod(rest, 26)
        letters += ascii_uppercase[letter]
    day, customer = f"{number % 28 + 1:02}/{number % 12 + 1:02}", number % CUSTOMERS
    return (
        f"P{number:08},{letters[:2]}24 {letters[2:]},WF0XXXTTG{number:08},{MODELS[number % len(MODELS)]},"
        f"{day}/2024,C{customer:05},Customer {customer} Ltd,Driver {number},driver{number}@example.com,"
        f"MAINTENANCE,{day}/2024,{day}/{end_year},{deleted}\n"
    )


def write_snapshot(folder: Path, policies: int, *, next_day: bool) -> list[object]:
    """Returns the arguments that import it. The changed 1% is evenly extended, deleted, gone or new."""
    chance = random.Random(1)
    rows = {number: fleet_row(number) for number in range(policies)}
    for turn, number in enumerate(chance.sample(range(policies), policies // 100) if next_day else ()):
        match turn % 4:
            case 0:
                rows[number] = fleet_row(number, end_year=2029)
            case 1:
                rows[number] = fleet_row(number, deleted="yes")
            case 2:
                del rows[number]
            case 3:
                rows[policies + turn] = fleet_row(policies + turn)
    order = chance.sample(list(rows), len(rows))
    fleet, benefits = (folder / f"{kind}_{1 + next_day}.csv" for kind in ("fleet", "benefits"))
    fleet.write_text(FLEET_HEADER + "".join(rows[number] for number in order))
    benefits.write_text(
        "policy_number,benefit_code,description,limit_amount\n"
        + "".join(
            f"P{number:08},TYRES,Tyre replacement,{200 + number % 300}.00\n"
            f"P{number:08},RECOVERY,Roadside recovery,{500 + number % 900}.50\n"
            for number in order
        )
    )
    return [fleet, "--benefits", benefits]


def measure(folder: Path, snapshots: list[list[object]], server: Postgres | None) -> Iterator[Timing]:
    with ExitStack() as stack:
        url = stack.enter_context(new_database(server)) if server else None
        product = Product(stack.enter_context(scratch_folder()), {"FLEET_DATABASE_URL": url} if url else {})
        product.run("lease", "create", COMPANY, "--sub-customers", folder / "customers.csv", "--terminate")
        for arguments in snapshots:
            if url:
                let_settle(url)
            yield product.run("lease", "import", COMPANY, *arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policies", type=int, default=200_000, help="each has two benefits")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print(machine())
    with scratch_folder() as folder, Postgres(durable=True) as postgres:
        customers = "".join(f"C{number:05},S{number}\n" for number in range(CUSTOMERS))
        (folder / "customers.csv").write_text(f"customer_account_number,sub_customer_id\n{customers}")
        first, second = (write_snapshot(folder, options.policies, next_day=each) for each in (False, True))

        def rows() -> Iterator[list[str]]:
            for name, server in (("SQLite", None), ("PostgreSQL", postgres)):
                runs = [
                    list(measure(folder, [first, second, second[:1]], server)) for _ in range(options.runs)
                ]
                for step, timings in zip(STEPS, zip(*runs, strict=True), strict=True):
                    timing = Timing.median(timings)
                    yield [name, step, f"{timing.seconds:.1f}", f"{timing.mebibytes:,.0f}"]

        print_table(["database", f"{options.policies:,} policies", "seconds", "peak MiB"], rows())


if __name__ == "__main__":
    main()

"""Any sequence of snapshots leaves the stock that the model predicts."""

import random

import pytest

from fleet_pipeline_tests.lease.company import benefit, policy, vrm
from fleet_pipeline_tests.lease.model import Model

SNAPSHOTS = 10
VEHICLES = 30


def some_number(chance, vehicle):
    """Now and then that of the next vehicle, so that policies move and are shared."""
    return f"P{vehicle + (chance.random() < 0.1)}-{chance.randrange(3)}"


def some_row(chance, vehicle):
    row = policy(
        vehicle,
        some_number(chance, vehicle),
        make=chance.choice("ABC"),
        start_date=f"202{chance.randrange(3)}-01-01",
    )
    faults = [{"make": ""}, {"policy_number": ""}, {"vrm": "?"}, {"deleted": "y"}, {"deleted": "y"}, None]
    fault = chance.choice(faults) if chance.random() < 0.3 else {}
    return [row["policy_number"], vrm(vehicle), "x"] if fault is None else row | fault


def some_snapshot(chance):
    fleet = [some_row(chance, vehicle) for vehicle in range(VEHICLES) for _ in range(chance.randrange(4))]
    benefits = [
        benefit(
            some_number(chance, chance.randrange(VEHICLES)),
            chance.choice([*"XYZXYZ", ""]),
            limit_amount=chance.choice(["1.00", "2.50", "2.50", "?"]),
        )
        for _ in range(4 * VEHICLES)
    ]
    return chance.sample(fleet, len(fleet)), benefits if chance.random() < 0.7 else None


def simplified(document):
    policies = {
        each["policyNumber"]: {
            "start": each["startDate"],
            "status": each["status"],
            "benefits": {one["code"]: one["limitAmount"] for one in each["benefits"]},
        }
        for each in document["policies"]
    }
    assert list(policies) == sorted(policies) and len(policies) == len(document["policies"])
    assert all(list(each["benefits"]) == sorted(each["benefits"]) for each in policies.values())
    return {"status": document["contractStatus"], "make": document["make"], "policies": policies}


@pytest.mark.parametrize("seed", range(2))
def test_any_snapshots_leave_the_models_stock_and_counts(company, seed):
    chance, model, hashes = random.Random(seed), Model(), {}
    for _ in range(SNAPSHOTS):
        snapshot, terminate = some_snapshot(chance), chance.random() < 0.6

        record = company.send(*snapshot, terminate=terminate, confirm_termination=True)

        assert record.totals == model.apply(*snapshot, terminate)
        stock = company.stock()
        assert {mark: simplified(document) for mark, document in stock.items()} == model.stock
        for document in stock.values():
            assert hashes.setdefault(document["_docHash"], document) == document
        assert [each["row"] for each in company.log(record)] == [
            str(row + 1) for row in range(len(snapshot[0]))
        ]
        if chance.random() < 0.4:
            again = company.send(*snapshot, terminate=terminate)
            assert (company.log(again, "write_log"), company.stock()) == ([], stock)

"""The lease import's rules, row by row, in plain Python."""

import copy
import re
from dataclasses import dataclass, field


@dataclass
class Snapshot:
    """What a fleet file says: its rows that stand, and what its invalid rows name."""

    standing: dict = field(default_factory=dict)
    invalid: list = field(default_factory=list)
    """Pairs of the marks and the policy numbers that a row may be about. None: it does not say."""
    counts: dict = field(default_factory=lambda: {"valid": 0, "invalid": 0, "skipped": 0})

    def names(self, vrm):
        return any(vrm in (marks or ()) for marks, _ in self.invalid)

    def has_invalid_row(self, vrm, number):
        return (vrm, number) not in self.standing and any(
            (marks is None or vrm in marks) and (numbers is None or number in numbers)
            for marks, numbers in self.invalid
            if marks or numbers
        )


def read(rows):
    snapshot = Snapshot()
    for position, row in enumerate(rows):
        if isinstance(row, list):
            verdict = "invalid"
            snapshot.invalid += [(row, None), (None, row)]
        elif not (re.fullmatch(r"AB12[A-Z]{3}", row["vrm"]) and row["make"] and row["policy_number"]):
            verdict = "invalid"
            marks = [row["vrm"]] if row["vrm"].isalnum() else None
            snapshot.invalid.append((marks, [row["policy_number"]] if row["policy_number"] else None))
        else:
            verdict = "skipped" if row.get("deleted") else "valid"
            snapshot.standing[row["vrm"], row["policy_number"]] = row | {"position": position}
        snapshot.counts[verdict] += 1
    return snapshot


def benefits_of(number, stored, rows):
    if rows is None:
        return stored
    invalid = [row for row in rows if row["limit_amount"] == "?" or not row["benefit_code"]]
    own = [row for row in rows if row["policy_number"] == number]
    doubted = {row["benefit_code"] for row in own if row in invalid}
    kept = {code: amount for code, amount in stored.items() if code in doubted or "" in doubted}
    return kept | {row["benefit_code"]: row["limit_amount"] for row in own if row not in invalid}


class Model:
    def __init__(self):
        self.stock = {}

    def apply(self, fleet, benefits, terminate):
        """Returns the import's counts."""
        snapshot, before = read(fleet), copy.deepcopy(self.stock)
        counts = dict.fromkeys(("created", "updated", "unchanged", "terminated"), 0)
        for vrm in {vrm for vrm, _ in snapshot.standing}:
            valid = [
                row for key, row in snapshot.standing.items() if key[0] == vrm and not row.get("deleted")
            ]
            if valid or vrm in self.stock:
                self._merge(vrm, valid, snapshot, benefits)
                outcome = "unchanged" if before.get(vrm) == self.stock[vrm] else "updated"
                counts[outcome if vrm in before else "created"] += 1
        for vrm, vehicle in self.stock.items():
            named = snapshot.names(vrm) or any(key[0] == vrm for key in snapshot.standing)
            if terminate and vehicle["status"] == "ACTIVE" and not named:
                vehicle["status"] = "TERMINATED"
                counts["terminated"] += 1
        ragged = sum(isinstance(row, list) for row in fleet)
        return {"rows": len(fleet), "column_mismatches": ragged, **snapshot.counts, **counts}

    def _merge(self, vrm, valid, snapshot, benefits):
        vehicle = self.stock.setdefault(vrm, {"policies": {}})
        doubted = []
        for number, policy in vehicle["policies"].items():
            if snapshot.has_invalid_row(vrm, number):
                doubted.append(policy["start"])
            elif not snapshot.names(vrm):
                policy["status"] = "CANCELLED"
        for row in valid:
            stored = vehicle["policies"].get(row["policy_number"], {}).get("benefits", {})
            vehicle["policies"][row["policy_number"]] = {
                "start": row["start_date"],
                "status": "ACTIVE",
                "benefits": benefits_of(row["policy_number"], stored, benefits),
            }
        if valid:
            vehicle["status"] = "ACTIVE"
            latest = max(valid, key=lambda row: (row["start_date"], row["position"]))
            if all(start < latest["start_date"] for start in doubted):
                vehicle["make"] = latest["make"]

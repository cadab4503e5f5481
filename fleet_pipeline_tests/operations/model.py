"""The operational import, row by row and as plainly as it can be written. It shares no code with the product.

Cells are Python values. The one row rule that it knows is the unknown vehicle.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise, permutations

ORDER = [
    "vehicle_configurations",
    "maintenance_plans",
    "defects",
    "maintenance_records",
    "measurements",
    "vehicle_out_of_service",
    "vehicle_readings",
]
PERIOD_ENDS = {"vehicle_configurations": "dismounted_at", "vehicle_out_of_service": "ended_at"}
SLOT = ("vehicle_number", "product_group_code", "slot_position")


@dataclass
class File:
    name: str
    rows: list
    absent: tuple = ()
    """Optional columns that its header leaves out. They are None in the rows."""
    number: int = 0
    batch: int = 0
    status: str = "pending"

    @property
    def entity(self):
        return self.rows[0].entity


@dataclass
class Version:
    cells: dict
    file: File
    row: int


@dataclass
class Judgement:
    counts: Counter = field(default_factory=Counter)
    errors: set = field(default_factory=set)
    warnings: set = field(default_factory=set)
    """Both are pairs of a row and a code. A retired task is named by its key instead."""
    applying: dict = field(default_factory=dict)


def key_of(row):
    if row.entity == "vehicle_readings":
        return row["vehicle_number"], row["reading_date"]
    return row["external_system_id"]


def content(cells):
    return {name: cell for name, cell in cells.items() if name != "last_updated"}


def end_of(mount):
    return mount["dismounted_at"] or datetime.max  # noqa: DTZ901


def active_tasks(tasks):
    return {
        key
        for key, task in tasks.items()
        if not any(
            other["plan_code"] == task["plan_code"] and other["plan_revision"] > task["plan_revision"]
            for other in tasks.values()
        )
    }


class Model:
    def __init__(self, vehicles):
        self.vehicles = set(vehicles)
        self.files = []
        self.versions = {entity: defaultdict(list) for entity in ORDER}

    def table(self, entity):
        return {key: versions[-1].cells for key, versions in self.versions[entity].items() if versions}

    def deliver(self, files, batch):
        for file in files:
            file.number, file.batch = len(self.files), batch
            self.files.append(file)
        return self._run(lambda file: file.status in ("pending", "held"))

    def replay(self, batch):
        return self._run(
            lambda file: file.status == "held" or (file.batch, file.status) == (batch, "rejected")
        )

    def _run(self, is_due):
        """The judgement of each file that was read, by name."""
        judged = {}
        for entity in ORDER:
            for file in [each for each in self.files if each.entity == entity and is_due(each)]:
                if self._is_held(file):
                    file.status = "rejected" if file.status == "rejected" else "held"
                    continue
                judged[file.name] = judgement = self.judge(file)
                file.status = "rejected" if judgement.errors else "loaded"
                if file.status == "loaded":
                    self._promote(entity, judgement.applying)
        return judged

    def _is_held(self, file):
        if file.entity in ("defects", "measurements", "vehicle_readings"):
            return [each.status for each in self.files if each.entity == ORDER[0]][-1:] == ["rejected"]
        plans = [
            each.status
            for each in self.files
            if each.entity == "maintenance_plans" and (each.batch == file.batch or each.status == "loaded")
        ]
        return file.entity == "maintenance_records" and plans[-1:] == ["rejected"]

    def _promote(self, entity, applying):
        for key, version in applying.items():
            versions = self.versions[entity][key]
            if versions and versions[-1].cells == version.cells:
                versions.pop()
            versions.append(version)

    def judge(self, file):
        result, failed, winners = Judgement(), set(), {}
        for number, row in enumerate(file.rows, 1):
            key = key_of(row)
            unknown_vehicle = row.get("vehicle_number") not in (None, *self.vehicles)
            if unknown_vehicle or row.get("task_external_system_id") not in (None, *self.table(ORDER[1])):
                result.errors.add((number, "unknown_reference"))
                failed.add(key)
            best = winners[key].cells["last_updated"] if key in winners else None
            result.counts["duplicates"] += key in winners
            if best is None or (row["last_updated"] and row["last_updated"] >= best):
                winners[key] = Version(row, file, number)

        for key, version in winners.items():
            if key not in failed and not self._compare(version, result):
                failed.add(key)
        state = {key: cells for key, cells in self.table(file.entity).items() if key not in failed}
        state |= {key: version.cells for key, version in result.applying.items()}
        for key, code in self._offences(file.entity, state):
            if key in result.applying:
                result.errors.add((result.applying[key].row, code))

        if file.entity == "maintenance_plans":
            before = self.table(file.entity)
            was_retired = before.keys() - active_tasks(before)
            result.warnings |= {
                (key, "task_retired") for key in state.keys() - active_tasks(state) - was_retired
            }
        result.counts = Counter() if result.errors else +result.counts
        return result

    def _compare(self, version, result):
        """Set a key's winner against what is stored. False if it would erase a value."""
        row, number, file = version.cells, version.row, version.file
        if not (versions := self.versions[file.entity][key_of(row)]):
            result.counts["inserted"] += 1
            result.applying[key_of(row)] = version
            return True

        stored = versions[-1].cells
        new, old = row["last_updated"], stored["last_updated"]
        if not (
            (new and (not old or new > old))
            or (not new and not old and versions[-1].file.number < file.number)
        ):
            result.counts["skipped"] += 1
            if new in (None, old) and content(row) != content(stored):
                result.warnings.add((number, "lost_correction"))
            if row.get("plan_revision", 0) > stored.get("plan_revision", 0):
                result.errors.add((number, "stale_revision"))
            return True

        if any(stored[name] is not None for name in file.absent):
            result.errors.add((number, "would_erase"))
            return False
        if (end := PERIOD_ENDS.get(file.entity)) and stored[end] and not row[end]:
            result.warnings.add((number, "period_reopened"))
        result.counts["updated"] += 1
        result.applying[key_of(row)] = version
        return True

    def _offences(self, entity, state):
        if entity == "vehicle_configurations":
            for (key, one), (_, other) in permutations(state.items(), 2):
                if one["mounted_at"] < end_of(other) and other["mounted_at"] < end_of(one):
                    if one["component_serial_number"] == other["component_serial_number"]:
                        yield key, "component_overlap"
                    if all(one[name] == other[name] for name in SLOT):
                        yield key, "slot_overlap"
        if entity == "vehicle_readings":
            for one, other in pairwise(sorted(state)):
                if one[0] == other[0] and state[other]["odometer_km"] < state[one]["odometer_km"]:
                    yield from ((key, "odometer_falls") for key in (one, other))
        if entity in ("defects", "measurements"):
            for key, row in state.items():
                if row["vehicle_number"] and row["component_serial_number"] and not self._was_mounted(row):
                    yield key, "not_mounted"

    def _was_mounted(self, row):
        same = ["vehicle_number", "component_serial_number"]
        if row.entity == "measurements" and row["slot_position"]:
            same += SLOT
        moment = row.get("measured_at") or row["reported_at"]
        return any(
            all(mount[name] == row[name] for name in same) and mount["mounted_at"] <= moment <= end_of(mount)
            for mount in self.table("vehicle_configurations").values()
        )

    def mileage(self):
        totals = {}
        for mount in self.table("vehicle_configurations").values():
            readings = sorted(
                (day, row["odometer_km"])
                for (vehicle, day), row in self.table("vehicle_readings").items()
                if vehicle == mount["vehicle_number"]
            )
            start = _odometer(mount["mount_odometer_km"], mount["mounted_at"], readings)
            end = _odometer(mount["dismount_odometer_km"], end_of(mount), readings)
            component = mount["component_serial_number"]
            totals[component] = totals.get(component, 0) + (
                0 if None in (start, end) else max(end - start, 0)
            )
        return totals


def _odometer(given, moment, readings):
    if given is not None or not readings:
        return given
    earlier = [km for day, km in readings if day < moment.date()]
    return earlier[-1] if earlier else readings[0][1]

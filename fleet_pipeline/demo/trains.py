"""Four days of a made-up fleet of six regional trains.

Day 1 brings the fleet's state, and a wheel flat on T-103. On day 2 that wheelset is swapped. Day 3
corrects a mistyped odometer and revises the plan. Day 4's defects file has three mistakes.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from typing import Any

from fleet_pipeline.operations.entities import ENTITIES

Row = Mapping[str, Any]
Files = dict[str, list[Sequence[object]]]
"""By a file's stem, its header and rows."""

TIMEZONE = "Europe/Oslo"
DAYS = 4
TRAINS = [f"T-{number}" for number in range(101, 107)]
SLOTS = [*(("WHEELSET", f"A{axle}") for axle in range(1, 5)), ("PANTOGRAPH", "P1"), ("HVAC", "H1")]
PREFIXES = {"WHEELSET": "WS", "PANTOGRAPH": "PG", "HVAC": "AC"}
FITTED = {
    (train, slot): f"{PREFIXES[group]}-{2000 + 10 * place + number}"
    for place, train in enumerate(TRAINS)
    for number, (group, slot) in enumerate(SLOTS, 1)
}
GROUP_OF = {slot: group for group, slot in SLOTS}
DAMAGED, SWAPPED_SLOT, SPARE = "T-103", "A2", "WS-2901"
WORN = FITTED[DAMAGED, SWAPPED_SLOT]
MISTYPED = "T-105"

REFERENCE_DATA: Files = {
    "vehicles": [
        ("vehicle_number", "vehicle_type", "description"),
        *((train, "EMU", "Two-car regional unit") for train in TRAINS),
    ],
    "product_groups": [
        ("product_group_code", "name"),
        ("WHEELSET", "Wheelset"),
        ("PANTOGRAPH", "Pantograph"),
        ("HVAC", "Air conditioning unit"),
    ],
    "slots": [("product_group_code", "slot_position"), *SLOTS],
    "components": [
        ("component_serial_number", "product_group_code"),
        *((serial, GROUP_OF[slot]) for (_, slot), serial in FITTED.items()),
        (SPARE, "WHEELSET"),
    ],
    "measurement_types": [
        ("measurement_type_code", "unit", "min_value", "max_value"),
        ("WHEEL_DIAMETER", "mm", 780, 860),
        ("FLANGE_HEIGHT", "mm", 26, 36),
    ],
}


def _odometer(train: str, day: int) -> int:
    """At the end of that day. The damaged train spends day 2 in the workshop."""
    place = TRAINS.index(train)
    days_run = [each for each in range(1, day + 1) if (train, each) != (DAMAGED, 2)]
    return 412_000 + 18_350 * place + sum(540 + 37 * ((place + 3 * each) % 7) for each in days_run)


class Week:
    def __init__(self, today: date) -> None:
        self._eve = today - timedelta(days=DAYS + 1)

    def deliveries(self) -> list[Files]:
        return [
            {
                f"{name}_{self._date(day):%Y%m%d}": self._file(name, day, rows)
                for name, entity in ENTITIES.items()
                if (rows := list(getattr(self, name)(day))) or entity.daily
            }
            for day in range(1, DAYS + 1)
        ]

    def vehicle_configurations(self, day: int) -> Iterator[Row]:
        for number, ((train, slot), serial) in enumerate(FITTED.items(), 1):
            mount = {
                "external_system_id": f"M-{number:03}",
                **self._place(train, slot, serial),
                "mounted_at": f"{self._date(-60 - 11 * number)} 10:00",
                "mount_odometer_km": _odometer(train, 0) - 610 * (60 + 11 * number),
            }
            if day == 1:
                yield mount
            elif day == 2 and serial == WORN:
                at, odometer = self._at(2, "11:30"), _odometer(train, 1)
                yield mount | {
                    "dismounted_at": at,
                    "dismount_odometer_km": odometer,
                    "dismount_reason": "Wheel flat",
                }
                yield {
                    "external_system_id": f"M-{len(FITTED) + 1:03}",
                    **self._place(train, slot, SPARE),
                    "mounted_at": at,
                    "mount_odometer_km": odometer,
                }

    def maintenance_plans(self, day: int) -> Iterator[Row]:
        tasks = [
            ("Safety inspection", None, None, 7),
            ("Measure wheel profiles", "WHEELSET", 30_000 if day == 1 else 25_000, None),
            ("Check contact strips", "PANTOGRAPH", 15_000, 30),
            ("Change air filters", "HVAC", None, 90),
        ]
        for number, (name, group, kilometres, days) in enumerate(tasks if day in (1, 3) else [], 1):
            yield {
                "external_system_id": f"TASK-{number}",
                "plan_code": "EMU-LIGHT",
                "plan_revision": 7 if day == 1 else 8,
                "task_name": name,
                "product_group_code": group,
                "interval_km": kilometres,
                "interval_days": days,
            }

    def vehicle_readings(self, day: int) -> Iterator[Row]:
        corrected = [(MISTYPED, 2)] if day == 3 else []
        for train, of_day in [*corrected, *((train, day) for train in TRAINS)]:
            slip = 3_000 if (train, day) == (MISTYPED, 2) else 0
            odometer = _odometer(train, of_day) + slip
            yield {"vehicle_number": train, "reading_date": self._date(of_day), "odometer_km": odometer}

    def measurements(self, day: int) -> Iterator[Row]:
        for train in TRAINS[(day - 1) % 3 :: 3]:
            for axle in range(1, 5):
                slot, wear = f"A{axle}", (7 * TRAINS.index(train) + 5 * axle) % 23
                serial = FITTED[train, slot]
                if serial == WORN and day > 1:
                    serial, wear = SPARE, 0
                values = {"WHEEL_DIAMETER": 850 - 1.3 * wear, "FLANGE_HEIGHT": 28 + 0.1 * wear}
                for code, value in values.items():
                    yield {
                        "external_system_id": f"W-{day}-{serial}-{code[0]}",
                        **self._place(train, slot, serial),
                        "measurement_type_code": code,
                        "value": f"{value:.1f}",
                        "unit": "mm",
                        "measured_at": self._at(day, f"22:{10 + axle}"),
                    }

    def defects(self, day: int) -> Iterator[Row]:
        flat = "D-5501", DAMAGED, WORN, self._at(1, "17:42"), "major", "Wheel flat after emergency braking"
        door = "D-5502", "T-101", None, self._at(1, "08:15"), "minor", "Door 2L closes slowly"
        cold = "D-5503", "T-106", FITTED["T-106", "H1"], self._at(2, "06:50"), "minor", "No heating in car 2"
        reports: dict[int, list[tuple[str | None, ...]]] = {
            1: [(*flat, None), (*door, None)],
            2: [(*flat, self._at(2, "15:00")), (*cold, None)],
            3: [(*door, self._at(3, "21:40"))],
            4: [
                ("D-5504", "T-102", None, self._at(4, "07:05"), "minor", "Wiper smears in cab A", None),
                ("D-5505", "T-1O4", None, self._at(4, "09:31"), "minor", "Display is blank in car 1", None),
                ("D-5506", DAMAGED, WORN, self._at(4, "12:10"), "major", "Noise from axle 2", None),
                ("D-5507", "T-105", None, self._at(4, "25:10"), "minor", "Seat 41 is loose", None),
                (*cold, self._at(4, "20:30")),
            ],
        }
        names = "external_system_id", "vehicle_number", "component_serial_number", "reported_at"
        for report in reports[day]:
            yield dict(zip((*names, "severity", "description", "resolved_at"), report, strict=True))

    def maintenance_records(self, day: int) -> Iterator[Row]:
        train = TRAINS[day + 1 if day > 1 else 0]
        yield {
            "external_system_id": f"WO-{880 + 2 * day}",
            "vehicle_number": train,
            "task_external_system_id": "TASK-1",
            "started_at": self._at(day, "20:00"),
            "completed_at": self._at(day, "21:30"),
            "odometer_km": _odometer(train, day),
            "workshop": "North depot",
        }
        if day == 2:
            yield {
                "external_system_id": "WO-883",
                "vehicle_number": DAMAGED,
                "component_serial_number": SPARE,
                "started_at": self._at(2, "08:00"),
                "completed_at": self._at(2, "15:00"),
                "odometer_km": _odometer(DAMAGED, 1),
                "workshop": "North depot",
                "action_code": "REPLACE",
                "description": f"Wheelset {WORN} replaced by {SPARE}",
            }

    def vehicle_out_of_service(self, day: int) -> Iterator[Row]:
        if day <= 2:
            yield {
                "external_system_id": "OOS-71",
                "vehicle_number": DAMAGED,
                "started_at": self._at(1, "19:05"),
                "ended_at": self._at(2, "16:00") if day == 2 else None,
                "category": "corrective",
                "reason": "Wheel flat",
            }

    def cleaning_records(self, day: int) -> Iterator[Row]:
        for place, train in enumerate(TRAINS):
            yield {
                "external_system_id": f"C-{day}{place + 1:02}",
                "vehicle_number": train,
                "cleaned_at": self._at(day, f"23:{5 * place:02}"),
                "cleaning_type": "deep" if place == day else "daily",
                "toilet_emptied": "yes" if (place + day) % 2 else "no",
                "location": "North depot",
            }

    def _file(self, entity: str, day: int, rows: list[Row]) -> list[Sequence[object]]:
        header = [column.name for column in ENTITIES[entity].columns]
        exported_at = self._at(day, "23:45")
        return [[*header, "last_updated"], *([*map(row.get, header), exported_at] for row in rows)]

    def _place(self, train: str, slot: str, serial: str) -> Row:
        return {
            "vehicle_number": train,
            "component_serial_number": serial,
            "product_group_code": GROUP_OF[slot],
            "slot_position": slot,
        }

    def _date(self, day: int) -> date:
        return self._eve + timedelta(days=day)

    def _at(self, day: int, time: str) -> str:
        return f"{self._date(day)} {time}"

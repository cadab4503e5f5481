"""Component mileage, which follows from the stored mounts and readings alone."""

from fleet_pipeline_tests.operations.rows import NEW, day, mount, reading

READINGS = [
    reading(5, 1000),
    reading(9, "1400.1"),
    reading(10, 1500),
    reading(19, "2000.3"),
    reading(25, 2600),
]


def wheelset(number, start, end=None, **changes):
    period = {"mounted_at": day(start, "12:00"), "dismounted_at": end and day(end, "12:00")}
    return mount(f"{number}-{start}", component_serial_number=f"WS-{number}", **period).but(**changes)


def test_a_slots_components_add_up_to_the_vehicles_distance_in_any_load_order(new_fleet):
    mounts = [wheelset(1, 1, 10), wheelset(2, 10, 20), wheelset(3, 20)]
    for order in ([mounts, READINGS], [READINGS[2:], mounts[2:], READINGS[:2], mounts[:2]]):
        fleet = new_fleet()
        for rows in order:
            fleet.store(*rows)
        # The 10th's distance goes to the wheelset that was mounted that day.
        assert fleet.mileage() == {"WS-1": "400.1", "WS-2": "600.2", "WS-3": "599.7"}


def test_the_odometers_of_a_mount_come_before_the_readings(fleet):
    fleet.store(
        *READINGS,
        wheelset(1, 1, 10, mount_odometer_km="0"),
        wheelset(2, 10, 20, dismount_odometer_km="2100"),
        wheelset(3, 20, mount_odometer_km="2100"),
        wheelset(4, 1, 2, vehicle_number="T-221", mount_odometer_km="0.000001", dismount_odometer_km="70"),
    )
    assert fleet.mileage() == {"WS-1": "1400.1", "WS-2": "699.9", "WS-3": "500", "WS-4": "69.999999"}


def test_periods_add_up_and_an_unknown_or_negative_one_counts_zero(fleet):
    unread = {"vehicle_number": "T-221"}
    fleet.store(
        *READINGS,
        wheelset(1, 1, 10),
        wheelset(1, 10, 20, mount_odometer_km="9000"),
        wheelset(1, 20, slot_position="A2"),
        wheelset(2, 1, 10, **unread, dismount_odometer_km="50"),
        wheelset(3, 10, **unread, mount_odometer_km="50"),
    )
    assert fleet.mileage() == {"WS-1": "999.8", "WS-2": "0", "WS-3": "0"}


def test_the_day_of_a_swap_is_that_of_the_projects_time_zone(new_fleet):
    fleet = new_fleet(timezone="Pacific/Auckland")
    swap = "2024-01-10T12:00Z"
    fleet.store(*READINGS, wheelset(1, 1, dismounted_at=swap), wheelset(2, 10, mounted_at=swap))
    assert fleet.mileage() == {"WS-1": "500", "WS-2": "1100"}


def test_a_corrected_mount_or_reading_needs_no_repair(fleet):
    fleet.store(*READINGS, wheelset(1, 1))
    assert fleet.mileage() == {"WS-1": "1600"}
    fleet.store(wheelset(1, 1, 10, component_serial_number="WS-2", last_updated=NEW))
    assert fleet.mileage() == {"WS-2": "400.1"}
    fleet.store(reading(9, 1450, last_updated=NEW))
    assert fleet.mileage() == {"WS-2": "450"}


def test_a_sum_may_have_more_digits_than_any_odometer(fleet):
    odometers = {"mount_odometer_km": "0", "dismount_odometer_km": "999999999999"}
    fleet.store(wheelset(1, 1, 2, **odometers), wheelset(1, 2, 3, **odometers))
    assert fleet.mileage() == {"WS-1": "1999999999998"}

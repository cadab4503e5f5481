from itertools import count

import pytest

pytest.register_assert_rewrite("fleet_pipeline_tests.operations.fleet")

from fleet_pipeline_tests.operations.fleet import Fleet  # noqa: E402


@pytest.fixture
def new_fleet(installation, unique_name, tmp_path):
    numbers = count(1)

    def make(installation=installation, **settings):
        return Fleet(installation, f"{unique_name}-{next(numbers)}", tmp_path, **settings)

    return make


@pytest.fixture
def fleet(new_fleet):
    return new_fleet()

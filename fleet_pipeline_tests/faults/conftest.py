import pytest

pytest.register_assert_rewrite("fleet_pipeline_tests.faults.stories", "fleet_pipeline_tests.faults.kills")

from fleet_pipeline_tests.faults.sites import Site  # noqa: E402


@pytest.fixture(scope="package")
def embedded(tmp_path_factory):
    """SQLite and a folder. Tests share it, each with projects of its own."""
    return Site(tmp_path_factory.mktemp("embedded"))


@pytest.fixture(scope="package")
def servers(tmp_path_factory, postgres, azurite):
    return Site(tmp_path_factory.mktemp("servers"), postgres, azurite)


@pytest.fixture(params=["embedded", "servers"])
def site(request):
    return request.getfixturevalue(request.param)

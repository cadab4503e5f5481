import pytest

from fleet_pipeline_tests.conftest import DATABASES, empty_database


@pytest.fixture(params=[kind for kind in DATABASES if kind != "sqlite"])
def server_url(request):
    """A new and empty database on each kind of server."""
    with empty_database(request, request.param) as url:
        yield url

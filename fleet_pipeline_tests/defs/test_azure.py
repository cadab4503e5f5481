import pytest

from fleet_pipeline_tests.defs.daemon import materializations_of
from fleet_pipeline_tests.defs.samples import cleanings, new_project


@pytest.fixture
def settings(settings, azure_environment):
    account = azure_environment["FLEET_STORAGE_URL"].rpartition("/")[2]
    connection = f"AccountName={account};AccountKey={azure_environment['FLEET_AZURE_CREDENTIAL']}"
    return {**settings, **azure_environment, "FLEET_AZURE_CREDENTIAL": connection}


def test_a_blob_loads_through_dagster_azure_and_the_key_stays_out_of_dagster(daemon, azurite):
    import dagster as dg
    from dagster._core.remote_representation.external_data import RepositorySnap
    from dagster_azure.blob import AzureBlobStorageResource

    result = daemon.deliver(new_project(daemon.installation, "north"), {"cleaning_records.csv": cleanings()})

    stored_at = materializations_of(result)["cleaning_records"]["stored at"].value
    assert f":{azurite.port}/" in stored_at and "/north/archive/cleaning_records." in stored_at
    assert isinstance(daemon.defs.resources["azure_blob_storage"], AzureBlobStorageResource)
    definitions = RepositorySnap.from_def(daemon.defs.get_repository_def())
    shown = dg.serialize_value([definitions, result.dagster_run, *daemon.instance.all_logs(result.run_id)])
    assert "FLEET_AZURE_CREDENTIAL" in shown and azurite.key not in shown

import os
import re
import subprocess
import sys

import pytest
import yaml

from fleet_pipeline_tests.deploy.cluster import COMPOSE, ROOT, interpolate

REQUIRED = {"POSTGRES_PASSWORD": "one", "REDIS_PASSWORD": "two", "FLEET_STORAGE_URL": "gs://bucket"}


def test_only_the_ui_is_published_and_only_on_loopback():
    published = {
        name: [interpolate(port, {}) for port in service["ports"]]
        for name, service in COMPOSE["services"].items()
        if "ports" in service
    }
    assert published == {"ui": ["127.0.0.1:3000:3000"]}
    assert not [service for service in COMPOSE["services"].values() if "network_mode" in service]


@pytest.mark.parametrize("name", REQUIRED)
def test_passwords_and_storage_have_no_default(name):
    assert set(re.findall(rf"\$\{{{name}(.*?)\}}", (ROOT / "deploy/compose.yaml").read_text())) == {":?"}
    assert f"{name}=" in (ROOT / "deploy/.env.example").read_text().splitlines()


def test_the_cluster_orders_and_keeps_runs_as_one_machine_does():
    cluster, local = (
        yaml.safe_load((ROOT / folder / "dagster.yaml").read_text())
        for folder in ("deploy", "fleet_pipeline/defs/local")
    )
    limits = "tag_concurrency_limits"
    assert cluster["run_coordinator"]["config"][limits] == local["concurrency"]["runs"][limits]
    for section in ("telemetry", "retention", "python_logs"):
        assert cluster[section] == local[section]


@pytest.mark.parametrize("missing", ["FLEET_DATABASE_URL", "FLEET_STORAGE_URL"])
def test_a_worker_refuses_to_fall_back_on_a_database_or_storage_of_its_own(missing):
    given = dict.fromkeys(["REDIS_URL", "FLEET_DATABASE_URL", "FLEET_STORAGE_URL"], "given")
    command = [sys.executable, ROOT / "deploy/dagster_celery_config.py"]
    done = subprocess.run(command, env={**os.environ, **given, missing: ""}, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, f"A worker needs {missing}.\n")

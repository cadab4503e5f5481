"""Executes one run. Whatever importing this module does is done once, before the runs are forked."""

import gc

import dagster as dg
from dagster._core.instance.ref import InstanceRef
from dagster._grpc.impl import core_execute_run
from dagster._utils.hosted_user_process import recon_job_from_origin
from dagster._utils.interrupts import capture_interrupts

from fleet_pipeline.definitions import defs

defs.get_repository_def().load_all_definitions()
gc.freeze()


def execute(instance_ref: str, run_id: str) -> None:
    ref = dg.deserialize_value(instance_ref, InstanceRef)
    with capture_interrupts(), dg.DagsterInstance.from_ref(ref) as instance:
        run = instance.get_run_by_id(run_id)
        assert run and run.job_code_origin
        for _ in core_execute_run(recon_job_from_origin(run.job_code_origin), run, instance, False):
            pass

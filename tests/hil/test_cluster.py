"""A real scheduler and real workers, on loopback."""

import contextlib
import os
import subprocess
import sys

import numpy as np
import pytest

from flightctl.cli.main import main
from hil import cluster
from hil.search.helicopter import Helicopter
from hil.search.pegasus import search
from tests.sitl.vehicle import LOOPBACK, free_udp_port

QUIET = {"DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES": "[]"}


@contextlib.contextmanager
def dask(*arguments):
    command = [sys.executable, "-m", "dask", *arguments, f"--host={LOOPBACK}", "--no-dashboard"]
    command.append(f"--dashboard-address={LOOPBACK}:0")
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, env=os.environ | QUIET) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_cluster_that_loses_a_worker_finds_what_one_machine_does(
    model, policy_file, monkeypatch, capsys
):
    monkeypatch.setattr(cluster, "PATIENCE_S", 60.0)
    address, task = f"{LOOPBACK}:{free_udp_port()}", Helicopter(model, np.random.default_rng(0))
    worker = "worker", address, "--nthreads=1", "--no-nanny"
    with (
        dask("scheduler", f"--port={address.partition(':')[2]}"),
        dask(*worker) as doomed,
        dask(*worker),
        cluster.cluster_at(address) as workers,
    ):
        workers._client.wait_for_workers(2, timeout=60)
        shared = search(task, 400, 1, lambda done, _: done > 100 and doomed.kill(), workers=workers)
        assert doomed.poll() is not None
        campaign = ["hil", "run", "state", "--campaign=3", f"--policy={policy_file}", "--json"]
        for where in [f"--cluster={address}"], ["--jobs=1", "--no-logs"]:
            assert main(campaign + where) == 0
    there, here = capsys.readouterr().out.splitlines()
    assert there == here
    alone = search(task, 400, 1)
    assert (shared.point.tolist(), shared.mean_return) == (alone.point.tolist(), alone.mean_return)


@pytest.mark.parametrize("address", [f"{LOOPBACK}:{{}}", "nonsense://{}"])
def test_an_absent_cluster_gets_one_message(address, model_file, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(cluster, "PATIENCE_S", 0.2)
    option = f"--cluster={address.format(free_udp_port())}"
    assert main(["train", str(model_file), "-o", str(tmp_path / "policy.json"), option]) == 2
    assert "dask scheduler" in capsys.readouterr().err

"""The training simulator, with its policy and reward, beside crazyflow's bare dynamics."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from flightctl.model.file import read_model
from hil.search import scenarios
from hil.search.helicopter import Helicopter
from hil.search.optimisers import BATCH
from hil.search.workers import Threads
from tools.benchmarks.rows import MODEL, Row

PEER = "CRAZYFLOW_PYTHON"
# On one core, at the best of its batch sizes, with its default dynamics and then its simplest.
CRAZYFLOW = """
import os, time
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
from crazyflow.sim import Sim
def rate(worlds, dynamics):
    sim = Sim(n_worlds=worlds, dynamics=dynamics, control="attitude")
    for _ in range(3):
        start = time.perf_counter()
        sim.step(500)
        sim.data.states.pos.block_until_ready()
    return worlds * 500 / (time.perf_counter() - start) / 1e6
print(max(rate(n, kind) for n in (256, 1024, 4096) for kind in ("first_principles", "so_rpy")))
"""


def rows(data: Path, runs: int) -> Iterator[Row]:
    task, cores = Helicopter(read_model(MODEL), np.random.default_rng(0)), os.sched_getaffinity(0)
    one, every, theirs = [], [], []
    for _ in range(runs):
        one.append(_million_steps_per_s(task, {min(cores)}))
        every.append(_million_steps_per_s(task, cores))
        if python := os.environ.get(PEER):
            theirs.append(_of_crazyflow(python))
    peer = "crazyflow" if theirs else f"set {PEER} to a Python with crazyflow 0.4.0"
    yield Row("simulator, one core", "M steps/s", one, peer, theirs, rate=True)
    yield Row(f"simulator, {len(cores)} cores", "M steps/s", every, "one core", one, rate=True)


def _million_steps_per_s(task: Helicopter, cores: set[int], batches: int = 100) -> float:
    os.sched_setaffinity(0, cores)
    points = np.random.default_rng(1).normal(0, 0.05, (BATCH, task.size))
    with Threads().sharing(task.returns) as returns_of:
        started_s = time.perf_counter()
        for _ in range(batches):
            returns_of(points)
    steps = batches * BATCH * scenarios.COUNT * scenarios.STEPS
    return steps / (time.perf_counter() - started_s) / 1e6


def _of_crazyflow(python: str) -> float:
    with tempfile.TemporaryDirectory() as folder:  # MuJoCo leaves a log where it runs.
        script = f"import os; os.chdir({folder!r}){CRAZYFLOW}"
        return float(subprocess.check_output([python, "-c", script]).split()[-1])

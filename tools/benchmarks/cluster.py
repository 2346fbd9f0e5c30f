"""What a round of the search costs on a cluster beyond its work, from one worker on loopback."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from distributed import LocalCluster

from flightctl.model.file import read_model
from hil.cluster import cluster_at
from hil.search.helicopter import Helicopter
from hil.search.optimisers import BATCH
from hil.search.workers import Job
from tools.benchmarks.rows import MODEL, Row


def rows(data: Path, runs: int) -> Iterator[Row]:
    task = Helicopter(read_model(MODEL), np.random.default_rng(0))
    points = np.random.default_rng(1).normal(0, 0.05, (BATCH, task.size))

    def round_ms(job: Job, rounds: int = 40) -> float:
        started_s = time.perf_counter()
        for _ in range(rounds):
            job(points)
        return 1000 * (time.perf_counter() - started_s) / rounds

    quiet = {"dashboard_address": "127.0.0.1:0", "host": "127.0.0.1"}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **quiet) as local,
        cluster_at(local.scheduler_address) as cluster,
        cluster.sharing(task.returns) as shared,
    ):
        shared(points)
        pairs = [(round_ms(shared), round_ms(task.returns)) for _ in range(runs)]
    there, here = zip(*pairs, strict=True)
    yield Row("a round of the search, on one worker", "ms", there, "one local thread", here)

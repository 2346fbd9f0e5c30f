"""PEGASUS: policy search on fixed random numbers (Ng and Jordan, 2000).

A task draws its scenarios once, so a policy's mean return is an ordinary deterministic function of
its weights. Nothing here knows what the task is.
"""

import os
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Protocol

import numpy as np

from flightctl.arrays import Array

with warnings.catch_warnings(action="ignore"):  # It misses matplotlib, which we do not use.
    import cma

Progress = Callable[[int, float], None]  # Evaluations so far, and the best return.


class Task(Protocol):
    size: int  # Of a point. The origin is the first guess, and 1 is a large move in any direction.

    def returns(self, points: Array) -> Array:
        """The mean return of each point over the fixed scenarios. Must release the GIL."""


class Best(NamedTuple):
    point: Array
    mean_return: float
    evaluations: int


def search(task: Task, evaluations: int, seed: int, progress: Progress | None = None) -> Best:
    """CMA-ES on all cores. The result depends on the seed, and not on the number of cores."""
    random = np.random.default_rng(seed)
    options = {
        "randn": lambda *shape: random.standard_normal(shape),
        "seed": np.nan,
        "popsize": 32,
        "verbose": -9,
    }
    origin = np.zeros(task.size)
    optimiser = cma.CMAEvolutionStrategy(origin, 0.15, options)
    best = Best(origin, float(task.returns(origin[None])[0]), 1)
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    with ThreadPoolExecutor(cores) as pool:
        while best.evaluations < evaluations:
            points = np.array(optimiser.ask())
            shares = np.array_split(points, min(cores, len(points)))
            returns = np.concatenate(list(pool.map(task.returns, shares)))
            optimiser.tell(list(points), (-returns).tolist())
            if returns.max() > best.mean_return:
                best = Best(points[returns.argmax()], float(returns.max()), best.evaluations)
            best = best._replace(evaluations=best.evaluations + len(points))
            if progress:
                progress(best.evaluations, best.mean_return)
    return best

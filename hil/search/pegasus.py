"""PEGASUS: policy search on fixed random numbers (Ng and Jordan, 2000).

A task draws its scenarios once, so a policy's mean return is an ordinary deterministic function of
its weights. Nothing here knows what the task is.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from flightctl.arrays import Array
from hil.search.optimisers import OPTIMISERS
from hil.search.workers import Threads, Workers

Progress = Callable[[int, float], None]  # Evaluations so far, and the best return.


class Task(Protocol):
    size: int  # Of a point. The origin is the first guess, and 1 is a large move in any direction.

    def returns(self, points: Array) -> Array:
        """The mean return of each point over the fixed scenarios. Must release the GIL."""


class Best(NamedTuple):
    point: Array
    mean_return: float
    evaluations: int


def search(
    task: Task,
    evaluations: int,
    seed: int,
    progress: Progress | None = None,
    *,
    optimiser: str = "cma",
    should_stop: Callable[[], bool] = lambda: False,
    workers: Workers | None = None,
) -> Best:
    """The best point found by the time the evaluations are spent, or `should_stop` says so.

    By default it runs on all cores. The result depends on the seed, and not on who works.
    """
    origin = np.zeros(task.size)
    best = Best(origin, float(task.returns(origin[None])[0]), 1)
    climber = OPTIMISERS[optimiser](origin, best.mean_return, np.random.default_rng(seed))
    with (workers or Threads()).sharing(task.returns) as returns_of:
        while best.evaluations < evaluations and not should_stop():
            points = climber.ask()
            returns = returns_of(points)
            climber.tell(points, returns)
            if returns.max() > best.mean_return:
                best = Best(points[returns.argmax()], float(returns.max()), best.evaluations)
            best = best._replace(evaluations=best.evaluations + len(points))
            if progress:
                progress(best.evaluations, best.mean_return)
    return best

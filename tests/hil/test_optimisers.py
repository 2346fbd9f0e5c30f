import os

import numpy as np
import pytest

from hil.search.optimisers import OPTIMISERS
from hil.search.pegasus import search

every_optimiser = pytest.mark.parametrize("optimiser", OPTIMISERS)


class Bowl:
    size = 5

    def returns(self, points):
        return -((points - 0.5) ** 2).sum(axis=1)


class Ridge:
    """Like a helicopter: coupled weights of unequal effect, and crashes just beside the start."""

    size, top = 50, -2e3

    def __init__(self):
        random = np.random.default_rng(0)
        coupling = np.eye(self.size) + 0.1 * random.standard_normal((self.size, self.size))
        self._effects = np.geomspace(5, 50, self.size)[:, None] * coupling
        self._summit = random.uniform(0.2, 0.6, self.size)

    def returns(self, points):
        effects = ((points - self._summit)[:, :, None] * self._effects).sum(axis=1)
        crashes = (points[:, ::5] < -0.02).sum(axis=1)
        return self.top - (effects**2).sum(axis=1) - 1e6 * crashes


class Plain:
    size = 3

    def returns(self, points):
        return np.full(len(points), -1e7)


@every_optimiser
def test_the_search_climbs_and_does_not_depend_on_the_cores(optimiser, monkeypatch):
    best = search(Bowl(), 2000, seed=3, optimiser=optimiser)
    assert best.point == pytest.approx([0.5] * 5, abs=1e-3)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(7))
    assert np.array_equal(search(Bowl(), 2000, seed=3, optimiser=optimiser).point, best.point)


@every_optimiser
def test_crashes_beside_the_start_do_not_stop_the_climb(optimiser):
    ridge = Ridge()
    first = search(ridge, 1, seed=0, optimiser=optimiser)
    best = search(ridge, 8000, seed=0, optimiser=optimiser)
    assert ridge.top - best.mean_return < 0.03 * (ridge.top - first.mean_return)


@every_optimiser
def test_where_everything_crashes_the_first_guess_stands(optimiser):
    best = search(Plain(), 3000, seed=0, optimiser=optimiser)
    assert (best.point.tolist(), best.mean_return) == ([0, 0, 0], -1e7)


@every_optimiser
def test_a_stopped_search_keeps_its_best_so_far(optimiser):
    seen = []
    best = search(
        Bowl(),
        10**6,
        seed=0,
        progress=lambda *report: seen.append(report),
        optimiser=optimiser,
        should_stop=lambda: len(seen) == 3,
    )
    assert seen[2:] == [(best.evaluations, best.mean_return)]
    assert best.mean_return == Bowl().returns(best.point[None])[0] > -1.25

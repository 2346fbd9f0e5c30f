"""Ways to climb a deterministic function, each proposing a batch of points at a time.

The two hill climbers are those of Ng, Kim, Jordan and Sastry (2003). A crash can cost a thousand
times what a flight does, so no optimiser here takes a longer step for a larger difference.
"""

import warnings
from collections.abc import Callable
from typing import Protocol

import numpy as np

from flightctl.arrays import Array

with warnings.catch_warnings(action="ignore"):  # It misses matplotlib, which we do not use.
    import cma

BATCH = 32
SIGMA = 0.15  # A first move, in each coordinate.
LEAST_MOVE = 1e-4  # A climber whose moves shrink to this is on a ledge, and looks wide again.


class Optimiser(Protocol):
    def ask(self) -> Array:
        """The points to try next, one in each row."""

    def tell(self, points: Array, returns: Array) -> None:
        """What the points of the last `ask` earned."""


class Cma:
    """CMA-ES, which learns the shape of the hill as it climbs."""

    def __init__(self, start: Array, start_return: float, random: np.random.Generator) -> None:
        options = {
            "randn": lambda *shape: random.standard_normal(shape),
            "seed": np.nan,
            "popsize": BATCH,
            "verbose": -9,
        }
        self._strategy = cma.CMAEvolutionStrategy(start, SIGMA, options)

    def ask(self) -> Array:
        return np.array(self._strategy.ask())

    def tell(self, points: Array, returns: Array) -> None:
        self._strategy.tell(list(points), (-returns).tolist())


class RandomWalk:
    """Tries random steps, and keeps the best if it is an improvement.

    Steps come in opposite pairs, so on a slope half of them climb. They grow while more than a
    fifth do, and shrink otherwise (Rechenberg's rule).
    """

    def __init__(self, start: Array, start_return: float, random: np.random.Generator) -> None:
        self._point, self._return, self._random = start, start_return, random
        self._sigma = SIGMA

    def ask(self) -> Array:
        steps = self._sigma * self._random.standard_normal((BATCH // 2, len(self._point)))
        return self._point + np.vstack([steps, -steps])

    def tell(self, points: Array, returns: Array) -> None:
        improved = np.mean(returns > self._return)
        self._sigma = _or_wide(self._sigma * np.exp(improved - 0.2))
        if improved:
            self._point, self._return = points[returns.argmax()], returns.max()


class GradientAscent:
    """Measures the derivatives with one batch, and steps along them with the next.

    Each derivative is divided by the curvature of its coordinate. The step is tried at several
    lengths at once, so that one which goes downhill gives way to a shorter one. It is also tried
    with parts of the step before, which carries it along a ridge instead of to and fro across it.
    """

    LENGTHS = 2.0 ** np.arange(1, -7, -1)
    MOMENTA = np.array([0.0, 0.5, 1.0, 1.5])
    REACH = 4.0  # How many probes away the measured slope is trusted.

    def __init__(self, start: Array, start_return: float, random: np.random.Generator) -> None:
        self._point, self._return = start, start_return
        self._probe = SIGMA / self.REACH
        self._last_step = np.zeros_like(start)
        self._uphill: Array | None = None

    def ask(self) -> Array:
        if self._uphill is None:
            probes = self._probe * np.eye(len(self._point))
            return self._point + np.vstack([probes, -probes])
        steps = [
            length * self._uphill + momentum * self._last_step
            for length in self.LENGTHS
            for momentum in self.MOMENTA
        ]
        points: Array = self._point + np.array(steps)
        return points

    def tell(self, points: Array, returns: Array) -> None:
        if self._uphill is None:
            self._uphill = self._scaled_derivatives(*np.split(returns, 2))
            return
        self._uphill = None
        if returns.max() > self._return:
            self._last_step = points[returns.argmax()] - self._point
            self._point, self._return = points[returns.argmax()], returns.max()
        else:
            self._probe = _or_wide(0.5 * self._probe)

    def _scaled_derivatives(self, ahead: Array, behind: Array) -> Array:
        """The way to the top of each coordinate's parabola, as far as the probes are trusted."""
        rise, bend = 0.5 * (ahead - behind), 2 * self._return - ahead - behind
        bend = np.maximum(bend, np.abs(rise) / self.REACH)
        probes: Array = np.divide(rise, bend, out=np.zeros_like(rise), where=bend > 0)
        return self._probe * probes


def _or_wide(move: float) -> float:
    return move if move > LEAST_MOVE else SIGMA


# Each is made from the starting point, its return and the random numbers to use.
OPTIMISERS: dict[str, Callable[[Array, float, np.random.Generator], Optimiser]] = {
    "cma": Cma,
    "random-walk": RandomWalk,
    "gradient": GradientAscent,
}

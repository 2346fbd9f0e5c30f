"""The hover as a task for the search: one policy for every wind that the rules allow."""

import itertools

import numpy as np

from flightctl.arrays import Array
from hil.competition.episodes import SCORE, draw, fly
from hil.competition.policy import BASELINE, Policy, Unit
from hil.competition.rules import MOST_WIND_MPS
from hil.simulator.blocks import Singles

# A grid over all that the rules allow, corners included, and none of the winds that are scored.
WINDS_NE_MPS = MOST_WIND_MPS * np.array([*itertools.product(np.linspace(-1, 1, 4), repeat=2)])

# The baseline, but leaning into the wind by itself, so that it needs no aileron trim.
START = BASELINE._replace(
    aileron=BASELINE.aileron._replace(bias=0.0, lean=1.0),
    elevator=BASELINE.elevator._replace(lean=1.0),
)
# How far the search may plausibly move each weight; 0 holds it.
_CYCLIC = Unit(position=0.3, speed=0.4, acceleration=0.08, attitude=2, lean=0.1, rate=0.3, echo=0.5)
SPREADS = Policy(
    _CYCLIC,
    _CYCLIC,
    Unit(attitude=0.5, rate=0.1, echo=0.5),
    Unit(bias=0.005, position=0.6, speed=0.3, acceleration=0.02, attitude=1.0, echo=1.0),
)


class Hover:
    def __init__(self, random: np.random.Generator) -> None:
        self._episodes = draw(WINDS_NE_MPS, random)
        spreads = np.ravel(SPREADS)
        self._directions = np.diag(spreads)[spreads > 0]
        self.size = len(self._directions)

    def returns(self, points: Array) -> Array:
        returns: Array = fly(self.weights(points), self._episodes)[:, SCORE].mean(axis=1)
        return returns

    def weights(self, points: Array) -> Singles:
        """By point, control and weight."""
        moves = (points @ self._directions).reshape(len(points), *np.shape(START))
        return np.add(START, moves, dtype=np.float32)

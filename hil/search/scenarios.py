"""The helicopter's scenarios: the world as it may be, which is wider than the log showed it."""

import copy
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from flightctl.arrays import Array
from flightctl.model.file import Model
from flightctl.paths.plan import Plan
from flightctl.paths.timing import STEADY_S
from flightctl.state import RATE_HZ
from hil.aircraft.base import ZERO
from hil.aircraft.model_noise import NoiseSource
from hil.aircraft.noise import GUST_AXES, GUST_TIME_S, SENSOR_SIGMA, SENSOR_TIME_S, gauss_markov
from hil.compiler.lanes import WIDTH
from hil.search.courses import Course
from hil.simulator.blocks import Singles, in_blocks
from hil.simulator.layout import LINK_TAPS, Scenarios

COUNT, DURATION_S = 30, 35.0
STEPS = round(DURATION_S * RATE_HZ)
GUSTS_MPS = 0.4, 1.5
TRIM_ERROR = 0.02
SENSOR_SHARE = 0.3  # The model's noise holds the log's own sensor error. This much comes on top.
ROUGH_STARTS, ROUGH_SETTLE_S = 6, 8.0
# Loops ring first at the longest delay with these gains, 1 being the highest and 0 the lowest.
CORNERS = {
    0: (1, 1, 1, 1),
    1: (0, 0, 0, 0),
    6: (1, 1, 1, 1),
    7: (0, 0, 0, 0),
    8: (1, 0, 1, 0),
    9: (0, 1, 0, 1),
}


class Conditions(NamedTuple):
    gains: tuple[float, float]
    delay_steps: tuple[float, float]  # A command shows in the sticks one step after its state.
    wind_mps: float
    rough_start_mps: float


# A search goes to the edge of what it is shown, so it is shown more than the policy must stand.
TRAINING = Conditions((0.62, 1.45), (0.5, 3.2), 8.0, 3.5)
RETRAINING = Conditions((0.55, 1.6), (0.5, 3.5), 8.0, 4.0)
PROVING = Conditions((0.7, 1.3), (1.0, 3.0), 8.0, 2.5)


class Draw:
    """Every random number of COUNT scenarios. Each field's last axis is the scenario."""

    def __init__(
        self,
        model: Model,
        power: Array,
        conditions: Conditions,
        steps: int,
        random: np.random.Generator,
    ) -> None:
        def spread(low: float, high: float) -> Array:
            """Evenly over the range, ends included, in a random order."""
            return random.permutation(np.linspace(low, high, COUNT))

        def level(speed: Array) -> Array:
            bearing = spread(0, math.tau)
            return np.array([speed * np.cos(bearing), speed * np.sin(bearing), np.zeros(COUNT)])

        self._dynamics = dynamics = model.dynamics
        # Wind beyond the data would end a rollout whatever the policy did.
        known_mps = min(abs(end) for name in ("u_mps", "v_mps") for end in dynamics.known[name])
        mild = min(1.0, known_mps / (conditions.wind_mps + 4.5 * GUSTS_MPS[1]))
        self.wind_mps = mild * conditions.wind_mps
        self.winds = level(spread(0, self.wind_mps))
        self.rough = np.arange(COUNT) < ROUGH_STARTS
        self.starts_mps = level(np.where(self.rough, mild * conditions.rough_start_mps, 0.2))
        self.gains = np.exp([spread(*np.log(conditions.gains)) for _ in range(4)])
        self.delay_steps = spread(*conditions.delay_steps)
        for scenario, ends in CORNERS.items():
            self.gains[:, scenario] = np.take(conditions.gains, ends)
            self.delay_steps[scenario] = conditions.delay_steps[1]
        self.trim_errors = TRIM_ERROR * random.standard_normal((4, COUNT)) / power[:, None]
        self.lags_s = spread(0.0, max(0.0, *(log.velocity_lag_s for log in model.origin.logs)))
        gust_sigmas = mild * np.outer(GUST_AXES, spread(*GUSTS_MPS))
        sensor_sigmas = np.outer(SENSOR_SIGMA, np.full(COUNT, SENSOR_SHARE))
        noises = (
            gauss_markov(random, gust_sigmas, GUST_TIME_S, steps),
            NoiseSource(model.noise, COUNT, random).draw(steps).transpose(0, 2, 1),
            gauss_markov(random, sensor_sigmas, SENSOR_TIME_S[:, None], steps),
        )
        self.noise: Singles = in_blocks(np.concatenate(noises, axis=1))

    def redealt(self, random: np.random.Generator) -> "Draw":
        """The same numbers in other company: each gain meets another wind, and other gusts."""
        other = copy.copy(self)
        other.winds = self.winds[:, random.permutation(COUNT)]
        other.noise = np.roll(self.noise, random.integers(1, WIDTH), axis=3)
        corners, rest = np.hsplit(self.gains, [max(CORNERS) + 1])
        other.gains = np.hstack([corners, random.permuted(rest, axis=1)])
        return other

    def eased(self, share: float) -> "Draw":
        other = copy.copy(self)
        other.winds, other.wind_mps = share * self.winds, share * self.wind_mps
        return other

    def calm(self) -> "Draw":
        """Scenarios that are all alike: the first one's gusts and noise, and nothing else wrong."""
        calm = copy.copy(self)
        calm.noise = in_blocks(self.noise[0, :STEPS, :, :1].repeat(COUNT, axis=2).astype(float))
        calm.winds = calm.starts_mps = np.zeros((3, COUNT))
        calm.trim_errors, calm.gains = np.zeros((4, COUNT)), np.ones((4, COUNT))
        calm.delay_steps, calm.lags_s = np.ones(COUNT), np.full(COUNT, self.lags_s.max())
        calm.rough = np.zeros(COUNT, bool)
        return calm

    def wind_on(self, course: Course) -> float:
        """A course that is faster than usual takes that much less wind, to stay within the data."""
        return max(self.wind_mps - max(course.demands.speed_mps - Plan().speed_mps, 0.0), 0.0)

    def scenarios(self, each: Sequence[Course], steps: int) -> Scenarios:
        """With one course for each scenario. Those that share a course take its paths in turn."""
        tables = {course.name: course.rows for course in each}
        offsets = dict(zip(tables, np.cumsum([0, *map(len, tables.values())]), strict=False))
        spans = [np.add(c.spans[i % len(c.spans)], offsets[c.name]) for i, c in enumerate(each)]
        constants = (
            self.starts_mps,
            np.transpose([self._dynamics.hover(ZERO, 0.0).attitude] * COUNT),
            self.gains,
            self.trim_errors,
            self.winds * [self.wind_on(course) / self.wind_mps for course in each],
            np.transpose(spans),
            self.lags_s,
            np.where(self.rough, ROUGH_SETTLE_S, STEADY_S) * RATE_HZ,
            np.maximum(0, 1 - np.abs(np.arange(LINK_TAPS)[:, None] - self.delay_steps)),
        )
        rows = np.concatenate(list(tables.values()))
        return Scenarios(in_blocks(np.vstack(constants)), self.noise, steps, rows)

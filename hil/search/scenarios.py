"""The helicopter's scenarios: the world as it may be, which is wider than the log showed it."""

import math
from typing import NamedTuple

import numpy as np

from flightctl.arrays import Array
from flightctl.model.file import Model
from flightctl.state import RATE_HZ, STEP_S, attitude_of
from hil.aircraft.noise import GUST_AXES, GUST_TIME_S, SENSOR_SIGMA, SENSOR_TIME_S, gauss_markov
from hil.identify.noise import NoiseSource
from hil.simulator.layout import LINK_TAPS, Scenarios, in_blocks

COUNT, DURATION_S = 30, 35.0
STEPS = round(DURATION_S * RATE_HZ)
GUSTS_MPS = 0.4, 1.5
TRIM_ERROR = 0.02
ROUGH_STARTS = 8
PREVIEW_STEPS = 10
# Loops ring first at the longest delay with these gains, 1 being the highest and 0 the lowest.
CORNERS = {
    0: (1, 1, 1, 1),
    1: (0, 0, 0, 0),
    -1: (1, 1, 1, 1),
    -2: (0, 0, 0, 0),
    -3: (1, 0, 1, 0),
    -4: (0, 1, 0, 1),
}


class Conditions(NamedTuple):
    gains: tuple[float, float]
    delay_steps: tuple[float, float]  # A command shows in the sticks one step after its state.
    wind_mps: float
    rough_start_mps: float


# A search goes to the edge of what it is shown, so it is shown more than the policy must stand.
TRAINING = Conditions((0.62, 1.45), (0.5, 3.1), 6.0, 3.5)
PROVING = Conditions((0.7, 1.3), (1.0, 3.0), 6.0, 2.5)


def draw(
    model: Model, power: Array, conditions: Conditions, random: np.random.Generator
) -> Scenarios:
    def spread(low: float, high: float) -> Array:
        """Evenly over the range, ends included, in a random order."""
        return random.permutation(np.linspace(low, high, COUNT))

    def level(speed: Array) -> Array:
        bearing = spread(0, math.tau)
        return np.array([speed * np.cos(bearing), speed * np.sin(bearing), np.zeros(COUNT)])

    dynamics = model.dynamics
    # Wind beyond the data would end a rollout whatever the policy did.
    known_mps = min(abs(end) for name in ("u_mps", "v_mps") for end in dynamics.known[name])
    mild = min(1.0, known_mps / (conditions.wind_mps + 5 * GUSTS_MPS[1]))
    gusts = gauss_markov(random, np.outer(GUST_AXES, spread(*GUSTS_MPS)), GUST_TIME_S, STEPS)
    winds = mild * (level(spread(0, conditions.wind_mps)) + gusts)
    sensors = np.outer(SENSOR_SIGMA, np.ones(COUNT))
    rough = np.arange(COUNT) < ROUGH_STARTS
    gains = np.exp([spread(*np.log(conditions.gains)) for _ in range(4)])
    delay_steps = spread(*conditions.delay_steps)
    for scenario, ends in CORNERS.items():
        gains[:, scenario], delay_steps[scenario] = (
            np.take(conditions.gains, ends),
            conditions.delay_steps[1],
        )
    constants = [
        level(np.where(rough, mild * conditions.rough_start_mps, 0.2)),
        np.transpose([attitude_of(dynamics.hover_roll_rad, dynamics.hover_pitch_rad, 0.0)] * COUNT),
        gains,
        TRIM_ERROR * random.standard_normal((4, COUNT)) / power[:, None],
        np.maximum(0, 1 - np.abs(np.arange(LINK_TAPS)[:, None] - delay_steps)),
        [spread(0.0, max(0.0, *(log.velocity_lag_s for log in model.origin.logs)))],
        [np.where(rough, 8.0, 4.0) * RATE_HZ],
    ]
    steps = [
        winds,
        NoiseSource(model.noise, COUNT, random).draw(STEPS).transpose(0, 2, 1),
        gauss_markov(random, sensors, SENSOR_TIME_S[:, None], STEPS),
        _setpoints(mild * (np.arange(COUNT) % 3 == 1), random),
    ]
    return Scenarios(in_blocks(np.vstack(constants)), in_blocks(np.concatenate(steps, axis=1)))


def _setpoints(pace: Array, random: np.random.Generator) -> Array:
    """A hover where the pace is 0, and elsewhere a smooth wander that trains the feed-forward."""
    time_s = np.arange(STEPS + PREVIEW_STEPS)[:, None, None] * STEP_S
    swing = np.sin(random.uniform(0.3, 0.8, (4, COUNT)) * time_s) ** 3
    velocity = pace * swing * random.uniform(-1, 1, (4, COUNT)) * [[2], [2], [0.7], [0.8]]
    pose, change = np.cumsum(velocity, axis=0) * STEP_S, np.gradient(velocity, STEP_S, axis=0)
    now, coming = np.s_[:STEPS], np.s_[PREVIEW_STEPS:]
    heading = pose[now, 3:]
    motion = pose[now, :3], velocity[now, :3], change[now, :3], change[coming, :3]
    turning = np.cos(heading), np.sin(heading), velocity[now, 3:], velocity[coming, 3:]
    return np.concatenate([*motion, *turning], axis=1)

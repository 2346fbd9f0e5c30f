"""The two kinds of rider, each a matrix of weights, and a ride by either."""

from math import pi
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flightctl.arrays import Array
from flightctl.maths import clamp, tanh
from hil.bicycle.randlov import Bike
from hil.bicycle.tasks import (
    BALANCE,
    LONGEST_S,
    SHIFT_M,
    TORQUE_NM,
    UPRIGHT,
    Moment,
    Rules,
    advance,
    start,
)
from hil.compiler.jit import kernel

BODY_TILES, HEADING_TILES, ACTIONS = 3456, 20, 9
NO_TILE = BODY_TILES + HEADING_TILES  # Stands in for the heading when there is no goal.
TABLE = NO_TILE + 1, ACTIONS  # SARSA's values, by tile and action.
GAINS = 2, 5  # PEGASUS's policy, by control and input.
DISCOUNT = 0.99
COLUMNS = *Bike._fields, "torque_nm", "shift_m"  # What the rider saw, and then did.
STEP = np.dtype([(name, float) for name in COLUMNS])
Track = NDArray[np.void]  # Of STEPs.


def tiles(rules: Rules, now: Moment) -> tuple[int, int]:
    bike = now.bike
    body = (
        _bin(bike.steer_rad, (-1.0, -0.2, 0.0, 0.2, 1.0))
        + 6 * _bin(bike.steer_radps, (-2.0, 0.0, 2.0))
        + 24 * _bin(bike.tilt_rad, (-0.15, -0.06, 0.0, 0.06, 0.15))
        + 144 * _bin(bike.tilt_radps, (-0.5, -0.25, 0.0, 0.25, 0.5))
        + 864 * _bin(bike.tilt_radps2, (-2.0, 0.0, 2.0))
    )
    heading = int((now.off_goal_rad / pi + 1) * HEADING_TILES / 2) % HEADING_TILES
    return body, NO_TILE if rules.task == BALANCE else BODY_TILES + heading


def _bin(value: float, edges: tuple[float, ...]) -> int:
    below = 0
    for edge in edges:
        below += value >= edge
    return below


def worth(table: Array, active: tuple[int, int], action: int) -> float:
    value: float = table[active[0], action] + table[active[1], action]
    return value


def greedy(table: Array, active: tuple[int, int], chance: float) -> int:
    best, ties = -np.inf, 0
    for action in range(ACTIONS):
        best = max(best, worth(table, active, action))
    for action in range(ACTIONS):
        ties += worth(table, active, action) == best
    ties = int(chance * ties)
    for action in range(ACTIONS):
        ties -= worth(table, active, action) == best
        if ties < 0:
            break
    return action


def controls(action: int) -> tuple[float, float]:
    return TORQUE_NM * (action // 3 - 1), SHIFT_M * (action % 3 - 1)


def act(weights: Array, rules: Rules, now: Moment, chance: float) -> tuple[float, float]:
    """The torque and the shift. `chance` breaks ties."""
    if weights.shape == TABLE:
        return controls(greedy(weights, tiles(rules, now), chance))
    steer, steer_rate, tilt, tilt_rate = now.bike[:4]
    inputs = 10 * tilt, 3 * tilt_rate, 3 * steer, steer_rate, clamp(now.off_goal_rad, 1.0)
    torque = shift = 0.0
    for index in range(GAINS[1]):
        torque += weights[0, index] * inputs[index]
        shift += weights[1, index] * inputs[index]
    return TORQUE_NM * tanh(torque), SHIFT_M * tanh(shift)


class Pulse(NamedTuple):
    """Someone else's push on the handlebar."""

    torque_nm: float = 0.0
    from_s: float = 0.0
    lasts_s: float = 0.0


class Outcome(NamedTuple):
    ending: int
    seconds: float
    total: float  # Of the rewards.
    discounted: float


PUSH_NM = 5 * TORQUE_NM
NO_PULSE, NO_ROWS = Pulse(), np.empty((0, len(COLUMNS)))


@kernel
def _ride(
    weights: Array, rules: Rules, seed: int, steps: int, pulse: Pulse, rows: Array
) -> tuple[int, int, float, float]:
    np.random.seed(seed)
    now, done, total, discounted, discount = start(rules), 0, 0.0, 0.0, 1.0
    first = round(pulse.from_s / rules.step_s)
    while done < steps and now.ending == UPRIGHT:
        torque_nm, shift_m = act(weights, rules, now, np.random.random())
        if done < len(rows):
            for column, value in enumerate(now.bike[:] + (torque_nm, shift_m)):
                rows[done, column] = value
        if done >= first:  # The pulse may end within a step.
            share = pulse.lasts_s / rules.step_s - (done - first)
            torque_nm += pulse.torque_nm * min(max(share, 0.0), 1.0)
        now = advance(rules, now, torque_nm, shift_m, np.random.random())
        done, total, discounted = done + 1, total + now.reward, discounted + discount * now.reward
        discount = discount * DISCOUNT if discount > 1e-30 else 0.0  # Denormals are slow.
    return now.ending, done, total, discounted


def ride(
    weights: Array,
    rules: Rules,
    seed: int,
    seconds: float = LONGEST_S,
    pulse: Pulse = NO_PULSE,
    rows: Array = NO_ROWS,
) -> Outcome:
    """Greedy, and without learning. The seed fixes the noise."""
    steps = round(seconds / rules.step_s)
    ending, done, total, discounted = _ride(weights, rules, seed, steps, pulse, rows)
    return Outcome(ending, done * rules.step_s, total, discounted)


def tracked(weights: Array, rules: Rules, seed: int) -> tuple[Outcome, Track]:
    rows = np.empty((round(LONGEST_S / rules.step_s), len(COLUMNS)))
    outcome = ride(weights, rules, seed, rows=rows)
    return outcome, rows.view(STEP)[: round(outcome.seconds / rules.step_s), 0].copy()


def seeds(random: np.random.Generator, count: int) -> list[int]:
    return [int(seed) for seed in random.integers(2**32, size=count)]

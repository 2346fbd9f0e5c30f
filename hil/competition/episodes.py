"""Policies flown by the competition's rules, 16 episodes at a time."""

from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from flightctl.arrays import Array
from flightctl.state import State
from hil.competition.policy import Policy, Unit, act, fresh_memory
from hil.competition.rules import CRASHED_COST, STEPS, Noise, advance, cost_of, next_noise, observe
from hil.compiler.jit import bare_kernel
from hil.compiler.lanes import load
from hil.simulator.blocks import Singles, from_blocks, in_blocks, room_for, three, unload

SCORE, CRASHED = range(2)
UNIT_SIZE = len(Unit._fields)


class Episodes(NamedTuple):
    """All the random numbers, in blocks of WIDTH episodes."""

    winds_ned_mps: Singles  # By block, axis and lane.
    normals: Singles  # By block, step, axis and lane.


def draw(winds_ne_mps: Array, random: np.random.Generator, steps: int = STEPS) -> Episodes:
    """One episode for each row of winds."""
    winds_ned_mps = np.pad(winds_ne_mps, [(0, 0), (0, 1)]).T
    normals = random.standard_normal((steps, 6, len(winds_ne_mps)))
    return Episodes(in_blocks(winds_ned_mps), in_blocks(normals))


def _unit(weights: Singles) -> Unit:
    return Unit(*to_fixed_tuple(weights, UNIT_SIZE))


def _fly(policy: Policy, wind: Singles, normals: Singles) -> tuple[float, float]:
    zero = 0.0 * load(wind, 0)
    rest = zero, zero, zero
    state, noise = State(rest, (1.0 + zero,) + rest, rest, rest), Noise(rest, rest)
    seen = observe(state)
    memory = fresh_memory(seen)
    cost, alive = zero, 1.0 + zero
    for step in range(len(normals)):
        now = normals[step]
        action, memory = act(policy, memory, seen)
        noise = next_noise(noise, three(now, 0), three(now, 3))
        state, inside = advance(state, action, three(wind, 0), noise)
        seen = observe(state)
        alive *= inside
        # A crashed lane flies on into infinities. With its limit first, `min` stops even NaN.
        cost += alive * min(CRASHED_COST, cost_of(seen)) + (1.0 - alive) * CRASHED_COST
    return -cost, 1.0 - alive


@bare_kernel
def _fly_all(weights: Singles, episodes: Episodes, results: Singles) -> None:
    for block in range(len(episodes.normals)):
        for i, units in enumerate(weights):
            policy = Policy(_unit(units[0]), _unit(units[1]), _unit(units[2]), _unit(units[3]))
            flown = _fly(policy, episodes.winds_ned_mps[block], episodes.normals[block])
            unload(flown, results[block, i])


def fly(weights: Singles, episodes: Episodes) -> Array:
    """By policy, result and episode. `weights` is by policy, control and weight."""
    results = room_for(len(episodes.normals), len(weights), CRASHED + 1)
    _fly_all(weights, episodes, results)
    return from_blocks(results)

"""SARSA(λ) on tiles."""

from typing import NamedTuple

import numpy as np

from flightctl.arrays import Array, Indices
from hil.bicycle.riders import ACTIONS, DISCOUNT, NO_TILE, controls, greedy, tiles, worth
from hil.bicycle.tasks import LONGEST_S, UPRIGHT, Rules, advance, start
from hil.compiler.jit import kernel

FADE, LEAST_TRACE = 0.95 * DISCOUNT, 1e-5


class Traces(NamedTuple):
    """Replacing traces, at a constant cost for each step. A tile has one, on its latest action.

    All traces fade alike, so a step adds its faded error to one running sum instead of to every
    weight. A tile collects its share of that sum when it is next read.
    """

    actions: Indices
    sizes: Array  # Over the fading so far; zero for no trace.
    collected: Array  # The sum, when the tile last collected.
    live: Indices  # The tiles that have a trace come first.


def _collect(table: Array, traces: Traces, tile: int, errors: float) -> None:
    table[tile, traces.actions[tile]] += traces.sizes[tile] * (errors - traces.collected[tile])
    traces.collected[tile] = errors


def _restart(table: Array, traces: Traces, count: int, errors: float, faded: float) -> int:
    """Starts the sum again, before it loses precision, and counts the traces worth keeping."""
    kept = 0
    for index in range(count):
        tile = traces.live[index]
        _collect(table, traces, tile, errors)
        size = traces.sizes[tile] * faded
        traces.collected[tile], traces.sizes[tile] = 0.0, size * (size >= LEAST_TRACE)
        traces.live[kept] = tile
        kept += size >= LEAST_TRACE
    return kept


def _choose(table: Array, active: tuple[int, int], epsilon: float) -> int:
    chance = np.random.random()
    if chance < epsilon:
        return int(chance / epsilon * ACTIONS)
    return greedy(table, active, (chance - epsilon) / (1 - epsilon))


def _episode(table: Array, traces: Traces, rules: Rules, rate: float, epsilon: float) -> int:
    now, steps, count, errors, faded = start(rules), 0, 0, 0.0, 1.0
    active = tiles(rules, now)
    action = _choose(table, active, epsilon)
    while now.ending == UPRIGHT and steps * rules.step_s < LONGEST_S:
        for tile in active:
            if tile != NO_TILE:
                _collect(table, traces, tile, errors)
                traces.live[count] = tile
                count += traces.sizes[tile] == 0
                traces.actions[tile], traces.sizes[tile] = action, 1 / faded
        expected = worth(table, active, action)
        torque_nm, shift_m = controls(action)
        now = advance(rules, now, torque_nm, shift_m, np.random.random())
        active = tiles(rules, now)
        for tile in active:
            _collect(table, traces, tile, errors)
        action = _choose(table, active, epsilon)
        ahead = DISCOUNT * worth(table, active, action) if now.ending == UPRIGHT else 0.0
        errors += faded * rate * (now.reward + ahead - expected)
        steps, faded = steps + 1, faded * FADE
        if faded < LEAST_TRACE:
            count, errors, faded = _restart(table, traces, count, errors, faded), 0.0, 1.0
    _restart(table, traces, count, errors, 0.0)
    return steps


@kernel
def learn(table: Array, rules: Rules, rates: Array, epsilon: float, seed: int) -> int:
    """One episode at each of the learning rates. Returns the steps taken."""
    np.random.seed(seed)
    n = len(table)
    traces = Traces(np.zeros(n, np.intp), np.zeros(n), np.zeros(n), np.zeros(n, np.intp))
    steps = 0
    for rate in rates:
        steps += _episode(table, traces, rules, rate, epsilon)
    return steps

"""Flights as the regression's inputs and outputs."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from flightctl.arrays import Array, Indices, Mask
from flightctl.logs.flight import ANGLES, POSITION, RATES, STICKS, VELOCITY, Flight
from flightctl.maths import rotation_of
from flightctl.model.curve import Curve, effect
from flightctl.model.dynamics import shares_of
from flightctl.model.predict import (
    INPUT_COUNT,
    OUTPUTS,
    Shares,
    accelerations_between,
    advance,
    inputs_of,
    next_lags,
    settled_lags,
    slip_between,
)
from flightctl.state import RATE_HZ, STEP_S, State, as_sticks
from hil.compiler.jit import kernel

WARM_UP_STEPS = RATE_HZ  # The lags are unknown where a stretch starts.


@dataclass(frozen=True)
class Structure:
    """The parameters on which the inputs depend, and which a linear fit cannot find."""

    lags_s: Array  # In the order of Lags.
    delay_steps: tuple[int, ...]
    curves: Array  # A Curve for each control.
    winds_ned_mps: Array  # North and east, for each flight.

    @property
    def shares(self) -> Shares:
        return shares_of(tuple(self.lags_s))

    def with_delay(self, controls: Sequence[int], change: int) -> "Structure":
        delays = (delay + change * (i in controls) for i, delay in enumerate(self.delay_steps))
        return replace(self, delay_steps=tuple(delays))


class Samples:
    """Every stretch of some flights, end to end."""

    def __init__(self, flights: Sequence[Flight]) -> None:
        parts = [(i, stretch) for i, flight in enumerate(flights) for stretch in flight.stretches]
        rows = np.concatenate([stretch.rows for _, stretch in parts])
        attitude = Rotation.from_euler("xyz", rows[:, ANGLES]).as_quat(scalar_first=True)
        self.states = np.hstack([rows[:, POSITION], attitude, rows[:, VELOCITY], rows[:, RATES]])
        self.sticks = np.ascontiguousarray(rows[:, STICKS])
        self.flight_count = len(flights)
        self.flight = np.concatenate([np.full(len(stretch.rows), i) for i, stretch in parts])
        # How many samples of its stretch lie before each one, and after it.
        self.age = np.concatenate([np.arange(len(stretch.rows)) for _, stretch in parts])
        self.remaining = np.concatenate([np.arange(len(s.rows))[::-1] for _, s in parts])
        measured = np.concatenate([stretch.measured for _, stretch in parts])
        self.settled: Mask = (self.age >= WARM_UP_STEPS) & (self.remaining > 0)
        self.usable: Mask = self.settled & measured & np.roll(measured, -1)
        self.outputs, self.slips = np.hsplit(_changes(self.states, self.remaining), [len(OUTPUTS)])

    def without(self, part: Mask) -> "Samples":
        rest = copy.copy(self)
        rest.usable = self.usable & ~part
        return rest

    def winds_ned_mps(self, structure: Structure) -> Array:
        return np.take(np.pad(structure.winds_ned_mps, ((0, 0), (0, 1))), self.flight, axis=0)

    def effects(self, structure: Structure) -> Array:
        """The sticks as the aircraft feels them: through their curves and delays."""
        return _effects(self.sticks, self.age, structure.curves, np.array(structure.delay_steps))

    def inputs(self, structure: Structure) -> Array:
        winds = self.winds_ned_mps(structure)
        return _inputs(self.states, self.effects(structure), winds, self.age, structure.shares)

    def seen_with(self, structure: Structure) -> "Seen":
        return Seen(self, structure, self.inputs(structure))


class Seen(NamedTuple):
    """Flight, as a model with a given structure sees it."""

    samples: Samples
    structure: Structure
    inputs: Array


def state_in(s: Any) -> State:
    """From a row of `Samples.states`, or from its columns."""
    return State(
        (s[0], s[1], s[2]), (s[3], s[4], s[5], s[6]), (s[7], s[8], s[9]), (s[10], s[11], s[12])
    )


@kernel
def _effects(sticks: Array, age: Indices, curves: Array, delay_steps: Indices) -> Array:
    result = np.empty_like(sticks)
    for i in range(4):
        curve = Curve(curves[i, 0], curves[i, 1], curves[i, 2], curves[i, 3])
        for k in range(len(sticks)):
            result[k, i] = effect(curve, sticks[k - min(delay_steps[i], age[k]), i])
    return result


@kernel
def _inputs(states: Array, effects: Array, winds: Array, age: Indices, shares: Shares) -> Array:
    result = np.empty((len(states), INPUT_COUNT))
    for k in range(len(states)):
        state, sticks = state_in(states[k]), as_sticks(effects[k])
        if k == 0 or age[k] == 0:
            lags = settled_lags(state.rates_body_radps, sticks)
        wind = winds[k, 0], winds[k, 1], winds[k, 2]
        row = inputs_of(state, rotation_of(state.attitude), wind, lags, sticks)
        for i in range(INPUT_COUNT):
            result[k, i] = row[i]
        lags = next_lags(lags, shares, state.rates_body_radps, sticks)
    return result


@kernel
def _changes(states: Array, remaining: Indices) -> Array:
    """The OUTPUTS, and then the slips."""
    result = np.empty((len(states), 8))
    for k in range(len(states)):
        # The last sample of a stretch has no next one. It repeats the step before, and is not used.
        at = k if remaining[k] else k - 1
        state, later = state_in(states[at]), state_in(states[at + 1])
        rotation = rotation_of(state.attitude)
        body = accelerations_between(state, rotation, later)
        row = body + slip_between(advance(state, rotation, body, STEP_S), later)
        for i in range(8):
            result[k, i] = row[i]
    return result

"""The model against the flight: from every half second, the next one from the sticks alone."""

from typing import Any

import numpy as np

from flightctl.arrays import Array
from flightctl.logs.columns import STATE
from flightctl.logs.overview import Overview
from flightctl.logs.series import Series, Span
from flightctl.maths import rotation_of
from flightctl.model.curve import effect
from flightctl.model.dynamics import Dynamics, shares_of
from flightctl.model.predict import (
    accelerations_between,
    accelerations_of,
    advance,
    inputs_of,
    next_lags,
    settled_lags,
)
from flightctl.state import RATE_HZ, STEP_S, State, attitude_of

HORIZON = RATE_HZ // 2
WARM_UP = 3 * RATE_HZ  # For the lags.
CALM = (0.0, 0.0, 0.0)


def forecasts(overview: Overview, dynamics: Dynamics, spans_s: list[Span]) -> Series | None:
    """Velocities and body rates. The model's miss just before stands in for the wind."""
    if not overview.groups.keys() >= STATE.keys():
        return None
    time_s, rows = overview.grid()
    starts = np.arange(WARM_UP, len(time_s) - HORIZON, HORIZON)
    first_s, last_s = time_s[starts - HORIZON], time_s[starts + HORIZON]
    opened, closed = (np.searchsorted(np.ravel(spans_s), one) for one in (first_s, last_s))
    unbroken = last_s - first_s < (2 * HORIZON + 1) * STEP_S
    if not len(starts := starts[unbroken & (opened == closed) & (opened % 2 == 1)]):
        return None
    states, felt = _states(rows), _felt(dynamics, rows[:, 12:])
    del rows  # For two hours, they are large.
    models, shares = dynamics.local_models, shares_of(dynamics.lags_s)

    def at(table: Array, step: int) -> Any:
        return tuple(table[:, starts + step])

    def logged(step: int) -> State:
        row = at(states, step)
        return State(row[:3], row[3:7], row[7:10], row[10:])

    lags = settled_lags(at(states[10:], -WARM_UP), at(felt, -WARM_UP))
    for step in range(-WARM_UP, -HORIZON):
        lags = next_lags(lags, shares, at(states[10:], step), at(felt, step))
    state, miss, ahead = logged(-HORIZON), np.zeros((6, len(starts))), []
    with np.errstate(all="ignore"):  # A model may run away far outside what it knows.
        for step in range(-HORIZON, HORIZON):
            rotation, sticks = rotation_of(state.attitude), at(felt, step)
            body = np.array(
                accelerations_of(models, inputs_of(state, rotation, CALM, lags, sticks))
            )
            lags = next_lags(lags, shares, state.rates_body_radps, sticks)
            if step < 0:
                miss += (accelerations_between(state, rotation, logged(step + 1)) - body) / HORIZON
                state = logged(step + 1)
            else:
                state = advance(state, rotation, tuple(body + miss), STEP_S)
                ahead.append(state.velocity_ned_mps + state.rates_body_radps)
    times_s = time_s[starts[:, None] + 1 + np.arange(HORIZON)].ravel()
    return Series("forecast", times_s, np.transpose(ahead, (2, 0, 1)).reshape(-1, 6)).cleaned()


def _states(rows: Array) -> Array:
    """One row for each number of a State."""
    attitude = np.fromiter(map(attitude_of, *rows[:, 3:6].T), (float, 4), len(rows)).T
    return np.vstack([rows[:, :3].T, attitude, rows[:, 6:12].T])


def _felt(dynamics: Dynamics, sticks: Array) -> Array:
    """Each stick after its curve and its delay."""
    travel = np.linspace(-1.5, 1.5, 1501)
    felt = []
    for curve, channel, one in zip(dynamics.curves, dynamics.channels, sticks.T, strict=True):
        late = one[(np.arange(len(one)) - channel.delay_steps).clip(0)]
        felt.append(np.interp(late, travel, [effect(curve, stick) for stick in travel.tolist()]))
    return np.array(felt)

"""Open-loop forecasts from many moments of a flight at once, on the sticks that were flown.

The model's step is plain arithmetic, so here each of its numbers is an array over the moments.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import repeat

import numpy as np

from flightctl.arrays import Array, Indices, Mask
from flightctl.maths import rotation_of
from flightctl.model.predict import (
    NOISES,
    LocalModels,
    accelerations_of,
    advance_noisily,
    inputs_of,
    next_lags,
)
from hil.identify.inputs import STICKS, VARIABLES, lags_in
from hil.identify.samples import Seen, state_in

QUIET = repeat(np.zeros(len(NOISES)))
# From starts and a number of steps to the VARIABLES, by step, variable and start.
Forecaster = Callable[[Seen, Indices, int], Array]


def as_flown(seen: Seen, starts: Indices, steps: int) -> Array:
    """What a perfect Forecaster would give."""
    later = starts + np.arange(1, steps + 1)[:, None]
    return seen.inputs[later, VARIABLES].transpose(0, 2, 1)


def by_model(models: LocalModels, noises: Iterable[Array] = QUIET) -> Forecaster:
    """`noises` gives, for each step, the NOISES at each start."""

    def steps_from(seen: Seen, starts: Indices) -> Iterator[tuple[float, ...]]:
        state, lags = state_in(seen.samples.states[starts].T), lags_in(seen.inputs[starts].T)
        wind = tuple(seen.samples.winds_ned_mps(seen.structure)[starts].T)
        noise, at = iter(noises), starts
        while True:
            rotation, sticks = rotation_of(state.attitude), tuple(seen.inputs[at, STICKS].T)
            inputs = inputs_of(state, rotation, wind, lags, sticks)
            yield inputs[VARIABLES]
            body = accelerations_of(models, inputs)
            lags = next_lags(lags, seen.structure.shares, state.rates_body_radps, sticks)
            state, at = advance_noisily(state, rotation, body, tuple(next(noise))), at + 1

    def forecast(seen: Seen, starts: Indices, steps: int) -> Array:
        moments = steps_from(seen, starts)
        with np.errstate(all="ignore"):  # A poor model may run away.
            return _bounded(np.array([next(moments) for _ in range(steps + 1)])[1:])

    return forecast


def by_least_squares(fitted: Seen, used: Mask) -> Forecaster:
    """A plain linear model of the change in the VARIABLES, with no physics in it."""
    rows = np.flatnonzero(fitted.samples.usable)
    inputs = fitted.inputs[rows][:, used]
    changes = fitted.inputs[rows + 1, VARIABLES] - fitted.inputs[rows, VARIABLES]
    beta = np.linalg.lstsq(inputs.T @ inputs, inputs.T @ changes)[0]

    def forecast(seen: Seen, starts: Indices, steps: int) -> Array:
        now, path = seen.inputs[starts].T, []
        for step in range(1, steps + 1):
            path.append(now[VARIABLES] + beta.T @ now[used])
            rates = tuple(now[VARIABLES][-3:])
            lags = next_lags(lags_in(now), seen.structure.shares, rates, tuple(now[STICKS]))
            sticks = seen.inputs[starts + step, STICKS].T
            now = np.vstack([now[:1], path[-1], *lags[:2], sticks, *lags[2:]])
        return _bounded(np.array(path))

    return forecast


def _bounded(values: Array) -> Array:
    return np.nan_to_num(values, nan=1e3).clip(-1e3, 1e3)

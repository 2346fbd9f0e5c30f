"""Open-loop forecasts from many moments of a flight at once, on the sticks that were flown.

The model's step is plain arithmetic, so here each of its numbers is an array over the moments.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from flightctl.arrays import Array, Indices, Mask
from flightctl.maths import rotation_of
from flightctl.model.dynamics import ENVELOPE, shares_of
from flightctl.model.predict import (
    INPUTS,
    NOISES,
    Lags,
    LocalModels,
    Shares,
    accelerations_of,
    advance_noisily,
    inputs_of,
    next_lags,
)
from hil.identify.samples import Samples, Structure, state_in

VARIABLES = np.s_[1 : 1 + len(ENVELOPE)]  # Among the inputs: those that ENVELOPE names.
STICKS = np.s_[INPUTS.index("lateral") : INPUTS.index("tail") + 1]
QUIET = repeat(np.zeros(len(NOISES)))
# From starts and a number of steps to the VARIABLES, by step, variable and start.
Forecaster = Callable[["Flown", Indices, int], Array]


class Flown(NamedTuple):
    """Flight, as a model with a given structure sees it."""

    samples: Samples
    inputs: Array
    winds_ned_mps: Array
    shares: Shares

    @classmethod
    def of(cls, samples: Samples, structure: Structure) -> "Flown":
        shares = shares_of(tuple(structure.lags_s))
        return cls(samples, samples.inputs(structure), samples.winds_ned_mps(structure), shares)

    def truth(self, starts: Indices, steps: int) -> Array:
        later = starts + np.arange(1, steps + 1)[:, None]
        return self.inputs[later, VARIABLES].transpose(0, 2, 1)


def lags_in(inputs: Any) -> Lags:
    """Pick the lags out of the regression's inputs."""
    rates, sticks = VARIABLES.stop, STICKS.stop
    bounds = (rates, 3), (rates + 3, 3), (sticks, 4), (sticks + 4, 4), (sticks + 8, 4)
    return Lags(*(tuple(inputs[first : first + size]) for first, size in bounds))


def by_model(models: LocalModels, noises: Iterable[Array] = QUIET) -> Forecaster:
    """`noises` gives, for each step, the NOISES at each start."""

    def steps_from(flown: Flown, starts: Indices) -> Iterator[tuple[float, ...]]:
        state, lags = state_in(flown.samples.states[starts].T), lags_in(flown.inputs[starts].T)
        wind, noise, at = tuple(flown.winds_ned_mps[starts].T), iter(noises), starts
        while True:
            rotation, sticks = rotation_of(state.attitude), tuple(flown.inputs[at, STICKS].T)
            inputs = inputs_of(state, rotation, wind, lags, sticks)
            yield inputs[VARIABLES]
            body = accelerations_of(models, inputs)
            lags = next_lags(lags, flown.shares, state.rates_body_radps, sticks)
            state, at = advance_noisily(state, rotation, body, tuple(next(noise))), at + 1

    def forecast(flown: Flown, starts: Indices, steps: int) -> Array:
        moments = steps_from(flown, starts)
        with np.errstate(all="ignore"):  # A poor model may run away.
            return _bounded(np.array([next(moments) for _ in range(steps + 1)])[1:])

    return forecast


def by_least_squares(fitted: Flown, used: Mask) -> Forecaster:
    """A plain linear model of the change in the VARIABLES, with no physics in it."""
    rows = np.flatnonzero(fitted.samples.usable)
    inputs = fitted.inputs[rows][:, used]
    changes = fitted.inputs[rows + 1, VARIABLES] - fitted.inputs[rows, VARIABLES]
    beta = np.linalg.lstsq(inputs.T @ inputs, inputs.T @ changes)[0]

    def forecast(flown: Flown, starts: Indices, steps: int) -> Array:
        now, path = flown.inputs[starts].T, []
        for step in range(1, steps + 1):
            path.append(now[VARIABLES] + beta.T @ now[used])
            lags = next_lags(
                lags_in(now), flown.shares, tuple(now[VARIABLES][-3:]), tuple(now[STICKS])
            )
            sticks = flown.inputs[starts + step, STICKS].T
            now = np.vstack([now[:1], path[-1], *lags[:2], sticks, *lags[2:]])
        return _bounded(np.array(path))

    return forecast


def _bounded(values: Array) -> Array:
    return np.nan_to_num(values, nan=1e3).clip(-1e3, 1e3)

"""A fit, judged on flight that it has not seen."""

import math
from dataclasses import dataclass, replace

import numpy as np

from flightctl.arrays import Array, Indices, Mask
from flightctl.logs.flight import spans_of
from flightctl.model.predict import INPUTS, OUTPUTS, LocalModels
from flightctl.state import RATE_HZ
from hil.aircraft.model_noise import NoiseSource
from hil.identify.fit import Fit
from hil.identify.inputs import IS_LAG, SIGNALS
from hil.identify.linear import HARD_WIRED, Linear
from hil.identify.local import BLOCK_STEPS, SCOUTING_MPS, predictions
from hil.identify.samples import Samples, Seen
from hil.validate.forecast import Forecaster, as_flown, by_least_squares, by_model
from hil.validate.response import ON_AXIS

HORIZON_STEPS = RATE_HZ
RESET_STEPS = 2 * RATE_HZ
LONGEST_WINDOW_STEPS = 16 * RATE_HZ
MOST_STARTS, MOST_RESETS, DRAWS = 400, 200, 64
BASELINE = "8-state linear"


@dataclass(frozen=True)
class Bands:
    """By step after a reset, variable and reset."""

    starts: Indices
    truth: Array
    middle: Array
    sigma: Array

    @property
    def inside(self) -> Array:
        """By step and variable: how often the truth lies within two sigma."""
        share: Array = (np.abs(self.truth - self.middle) <= 2 * self.sigma).mean(axis=2)
        return share


def quarters_of(samples: Samples) -> Indices:
    """Windows are dealt out in turn, so that each quarter holds some of each part of the flight."""
    window = int(np.clip(len(samples.age) // 8, 2 * RESET_STEPS, LONGEST_WINDOW_STEPS))
    return np.arange(len(samples.age)) // window % 4


def held_out_part(samples: Samples) -> Mask:
    quarter = quarters_of(samples)
    # Where gaps are many, not every quarter holds a piece that is long enough to forecast.
    for chosen in 2, 1, 3, 0:
        part: Mask = (quarter == chosen) & samples.settled
        if any(run.stop - run.start > RESET_STEPS for run in spans_of(part)):
            break
    return part


class HeldOut:
    def __init__(self, fit: Fit, seen: Seen, part: Mask) -> None:
        self._fit, self._seen = fit, seen
        self._runs = spans_of(part & seen.samples.settled)
        self.steps = sum(run.stop - run.start for run in self._runs)
        self.resets = self._starts(RESET_STEPS, RESET_STEPS, MOST_RESETS)

    def _starts(self, steps: int, every: int, most: int) -> Indices:
        found = np.array(
            [k for run in self._runs for k in range(run.start, run.stop - steps, every)], int
        )
        return found[:: max(math.ceil(len(found) / most), 1)]

    def _squared_errors(self, forecaster: Forecaster) -> Array:
        """The mean, by horizon and variable."""
        starts = self._starts(HORIZON_STEPS, 5, MOST_STARTS)
        truth = as_flown(self._seen, starts, HORIZON_STEPS)
        miss = forecaster(self._seen, starts, HORIZON_STEPS) - truth
        errors: Array = (miss**2).mean(axis=2)
        return errors

    def comparison(self) -> dict[str, Array]:
        """Squared errors of the model, of the model less each of its ideas, and of a linear one."""
        fit = self._fit

        def without(dropped: Mask) -> Forecaster:
            less = Linear(fit.seen, fit.linear.whitening, HARD_WIRED & ~dropped)
            return by_model(LocalModels(np.zeros((1, 3)), 1.0, less.coefficients[None]))

        local = math.isfinite(fit.bandwidth_mps)
        other = "without weighting" if local else f"weighted within {SCOUTING_MPS:g} m/s"
        forecasters = {
            "model": by_model(fit.models),
            "without lag variables": without(IS_LAG),
            "without intercept": without(SIGNALS == "intercept"),
            "without hard-wiring": by_least_squares(fit.seen, np.ones(len(INPUTS), bool)),
            other: by_model(fit.regression.compiled(math.inf if local else SCOUTING_MPS)),
            BASELINE: by_least_squares(fit.seen, ~IS_LAG),
        }
        return {name: self._squared_errors(one) for name, one in forecasters.items()}

    def bands(self) -> Bands:
        starts = self.resets
        source = NoiseSource(self._fit.noise, len(starts) * DRAWS, np.random.default_rng(0))
        noises = (source.draw(1)[0].T for _ in range(RESET_STEPS))
        paths = by_model(self._fit.models, noises)(self._seen, starts.repeat(DRAWS), RESET_STEPS)
        paths = paths.reshape(*paths.shape[:2], len(starts), DRAWS)
        middle = by_model(self._fit.models)(self._seen, starts, RESET_STEPS)
        sigma = np.sqrt(((paths - middle[..., None]) ** 2).mean(axis=3))
        return Bands(starts, as_flown(self._seen, starts, RESET_STEPS), middle, sigma)

    def on_axis(self, models: LocalModels) -> Array:
        """Each stick's own axis, simulated from the sticks for 2 s at a time; and as measured."""
        forecast = by_model(models)(self._seen, self.resets, RESET_STEPS)
        flown = forecast, as_flown(self._seen, self.resets, RESET_STEPS)
        return np.array([np.moveaxis(one[:, ON_AXIS], 1, 0).reshape(4, -1) for one in flown])


def correlations(on_axis: Array) -> Array:
    ours, theirs = on_axis - on_axis.mean(axis=2, keepdims=True)
    size = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1) + 1e-12
    result: Array = (ours * theirs).sum(axis=1) / size
    return result


def quarter_by_quarter(fit: Fit) -> Array:
    """`on_axis` for the whole flight, each quarter by coefficients fitted to the other three.

    One quarter alone may hold no movement of some stick, and then says nothing about it.
    """
    quarters = quarters_of(fit.samples)
    of_blocks = quarters[(fit.regression.times_s * RATE_HZ).astype(int) + BLOCK_STEPS // 2]

    def on_axis(quarter: int) -> Array:
        models = fit.regression.compiled(fit.bandwidth_mps, (of_blocks != quarter).astype(float))
        return HeldOut(fit, fit.seen, quarters == quarter).on_axis(models)

    return np.concatenate([on_axis(quarter) for quarter in range(4)], axis=2)


def with_own_winds(fit: Fit, samples: Samples) -> Seen:
    """Other flights as the fit sees them. Wind is no part of the aircraft, so it is found anew."""
    winds = np.zeros((samples.flight_count, 2))
    spread = np.sqrt(np.square(fit.noise.fresh).sum(axis=0))[: len(OUTPUTS)]

    def misses(change: Array) -> Array:
        inputs = samples.inputs(replace(fit.structure, winds_ned_mps=winds + change))
        scaled: Array = (samples.outputs - predictions(fit.models, inputs)) / spread
        return scaled

    for _ in range(2):
        now = misses(np.zeros(2))
        slopes = np.stack([now - misses(change) for change in np.eye(2)], axis=2)
        for flight in range(samples.flight_count):
            rows = samples.usable & (samples.flight == flight)
            winds[flight] += np.linalg.lstsq(slopes[rows].reshape(-1, 2), now[rows].ravel())[0]
    return samples.seen_with(replace(fit.structure, winds_ned_mps=winds))

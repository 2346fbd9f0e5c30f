"""The whole fit of some samples: structure, regression, noise, trim and uncertainty."""

import numpy as np
from scipy.optimize import least_squares

from flightctl.arrays import Array
from flightctl.maths import rotation_of
from flightctl.model.dynamics import ENVELOPE, Channel, Dynamics
from flightctl.model.predict import (
    LocalModels,
    accelerations_between,
    accelerations_of,
    inputs_of,
    settled_lags,
)
from flightctl.state import as_sticks, state_of
from hil.aircraft.base import CALM, ZERO
from hil.identify.inputs import VARIABLES
from hil.identify.linear import Linear
from hil.identify.local import predictions, regression_for
from hil.identify.noise import fit_noise
from hil.identify.samples import Samples
from hil.identify.structure import fit_structure

BEYOND_TILT_RAD, BEYOND_RATE_RADPS = 0.5, 3.0
REFITS, REFIT_WINDOW_S = 8, 4.0


class Fit:
    def __init__(self, samples: Samples) -> None:
        self.linear = fit_structure(samples)
        self.samples, self.structure, self.seen = samples, self.linear.structure, self.linear.seen
        self.regression, self.bandwidth_mps = regression_for(self.linear)
        self.models = self.regression.compiled(self.bandwidth_mps)
        residuals = samples.outputs - predictions(self.models, self.seen.inputs)
        self.noise = fit_noise(np.hstack([residuals, samples.slips]), samples.usable)
        self.dynamics = _dynamics(self.linear, self.models, self.bandwidth_mps)

    def refits(self) -> list[LocalModels]:
        """Fits to flights that might as well have been flown: a Bayesian bootstrap over windows."""
        windows = (self.regression.times_s // REFIT_WINDOW_S).astype(int)
        shares = np.random.default_rng(0).exponential(size=(REFITS, windows.max() + 1))
        return [self.regression.compiled(self.bandwidth_mps, share[windows]) for share in shares]


def _dynamics(fit: Linear, models: LocalModels, bandwidth_mps: float) -> Dynamics:
    structure, usable = fit.structure, fit.samples.usable
    usual = np.median(fit.samples.effects(structure)[usable], axis=0)
    roll_rad, pitch_rad, *trim = _hover(models, usual).tolist()
    a, b, c, d = (
        Channel(trim[i], structure.delay_steps[i], *structure.curves[i].tolist()) for i in range(4)
    )
    low, high = np.quantile(fit.inputs[usable, VARIABLES], (0.002, 0.998), axis=0)
    # Three bandwidths out, the weights vanish and XᵀWX is singular.
    beyond_mps = 3 * min(bandwidth_mps, 3.0)
    beyond = np.repeat([beyond_mps, BEYOND_TILT_RAD, BEYOND_RATE_RADPS], [3, 2, 3])
    return Dynamics(
        channels=(a, b, c, d),
        hover_roll_rad=roll_rad,
        hover_pitch_rad=pitch_rad,
        lags_s=tuple(structure.lags_s.tolist()),
        flown=_ranges(low, high),
        known=_ranges(low - beyond, high + beyond),
        anchors_body_mps=[(u, v, w) for u, v, w in np.asarray(models.anchors_body_mps).tolist()],
        reach_mps=models.reach_mps,
        coefficients=np.asarray(models.coefficients).tolist(),
    )


def _ranges(low: Array, high: Array) -> dict[str, tuple[float, float]]:
    return dict(zip(ENVELOPE, zip(low.tolist(), high.tolist(), strict=True), strict=True))


def _hover(models: LocalModels, usual_sticks: Array) -> Array:
    """The roll, pitch and sticks at which nothing moves in calm air."""

    def imbalance(guess: Array) -> Array:
        state, sticks = state_of([0, 0, 0, *guess[:2], *[0] * 7]), as_sticks(guess[2:].tolist())
        rotation = rotation_of(state.attitude)
        inputs = inputs_of(state, rotation, CALM, settled_lags(ZERO, sticks), sticks)
        needed = accelerations_between(state, rotation, state)
        # The last terms decide a stick that the model says does nothing.
        excess = np.subtract(accelerations_of(models, inputs), needed)
        return np.concatenate([excess, 1e-3 * (guess[2:] - usual_sticks)])

    start = np.concatenate([[0.0, 0.0], usual_sticks.clip(-0.99, 0.99)])
    solution: Array = least_squares(imbalance, start, bounds=(-1, 1)).x
    return solution

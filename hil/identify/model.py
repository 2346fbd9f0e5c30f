"""From flights to a model."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import least_squares

from flightctl.arrays import Array
from flightctl.errors import InputError
from flightctl.logs.flight import Flight
from flightctl.maths import rotation_of
from flightctl.model.dynamics import ENVELOPE, Channel, Dynamics
from flightctl.model.file import Model, Origin, Source
from flightctl.model.predict import (
    LocalModels,
    accelerations_between,
    accelerations_of,
    inputs_of,
    settled_lags,
)
from flightctl.state import CONTROLS, STEP_S, as_sticks, state_of
from hil.aircraft.base import CALM
from hil.identify.local import predictions, regression_for
from hil.identify.noise import fit_noise
from hil.identify.samples import Samples
from hil.identify.structure import Fitted, fit_structure

SHORTEST_S = 30.0
LEAST_STICK_SPREAD = 0.01
BEYOND_TILT_RAD, BEYOND_RATE_RADPS = 0.5, 3.0


def identify(flights: Sequence[Flight]) -> Model:
    samples = Samples(flights)
    _check(flights, samples)
    fit = fit_structure(samples)
    regression, bandwidth_mps = regression_for(fit)
    models = regression.compiled(bandwidth_mps)
    sources = [
        Source(flight.name, flight.sha256, round(flight.duration_s, 2), (north, east))
        for flight, (north, east) in zip(flights, fit.structure.winds_ned_mps.tolist(), strict=True)
    ]
    return Model(
        origin=Origin(sources, flights[0].mode, flights[0].calibration),
        bandwidth_mps=None if math.isinf(bandwidth_mps) else bandwidth_mps,
        noise=fit_noise(samples.outputs - predictions(models, fit.inputs), samples.usable),
        dynamics=dynamics_of(fit, models, bandwidth_mps),
    )


def dynamics_of(fit: Fitted, models: LocalModels, bandwidth_mps: float) -> Dynamics:
    structure, usable = fit.structure, fit.samples.usable
    usual = np.median(fit.samples.effects(structure)[usable], axis=0)
    roll_rad, pitch_rad, *trim = _hover(models, usual).tolist()
    a, b, c, d = (
        Channel(trim[i], structure.delay_steps[i], *structure.curves[i].tolist()) for i in range(4)
    )
    low, high = np.quantile(fit.inputs[usable, 1 : 1 + len(ENVELOPE)], (0.002, 0.998), axis=0)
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
        inputs = inputs_of(state, rotation, CALM, settled_lags(CALM, sticks), sticks)
        needed = accelerations_between(state, rotation, state)
        # The last terms decide a stick that the model says does nothing.
        excess = np.subtract(accelerations_of(models, inputs), needed)
        return np.concatenate([excess, 1e-3 * (guess[2:] - usual_sticks)])

    start = np.concatenate([[0.0, 0.0], usual_sticks.clip(-0.99, 0.99)])
    solution: Array = least_squares(imbalance, start, bounds=(-1, 1)).x
    return solution


def _check(flights: Sequence[Flight], samples: Samples) -> None:
    names = ", ".join(flight.name for flight in flights)
    if len(modes := {flight.mode for flight in flights}) > 1:
        cause = f"they were flown in different modes ({' and '.join(sorted(modes))})"
        raise InputError(names, cause, "Give logs of one mode")
    if (usable_s := samples.usable.sum() * STEP_S) < SHORTEST_S:
        cause = f"only {usable_s:.0f} s are usable flight, and learning needs {SHORTEST_S:.0f} s"
        raise InputError(names, cause, "Log a longer flight: six minutes are best")
    spreads = samples.sticks[samples.usable].std(axis=0)
    if idle := [
        c for c, spread in zip(CONTROLS, spreads, strict=True) if spread < LEAST_STICK_SPREAD
    ]:
        cause = f"the pilot hardly moved the {' and '.join(idle)}"
        raise InputError(names, cause, "Fly sweeps and doublets on every stick")

"""Fitting what is not linear: delays, the lags' time constants, the wind and the stick curves."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from flightctl.model.dynamics import LONGEST_DELAY_STEPS
from hil.identify.knobs import Knob, normal_equations, refined
from hil.identify.linear import Linear
from hil.identify.samples import Samples, Structure
from hil.identify.whitening import plain_whitening

FIRST_LAGS_S = np.array([0.06, 0.35, 0.03, 0.09, 0.35])
LAG_RANGES_S = np.array([(0.02, 0.15), (0.18, 1.0), (0.012, 0.05), (0.06, 0.16), (0.2, 1.0)])
DEAD_ZONE_TRIED = 0.03
# A curve must earn its place, because undoing one that is not there makes the policy chatter.
CURVE_WORTH = 0.02  # The least gain in the summed log misfit.
SMALLEST_DEAD_ZONE = 0.008


def fit_structure(samples: Samples) -> Linear:
    start = Structure(FIRST_LAGS_S, (0,) * 4, np.zeros((4, 4)), np.zeros((samples.flight_count, 2)))
    knobs = [*_lag_knobs(), *_wind_knobs(samples)]
    plain = plain_whitening(samples.usable, samples.outputs)
    fit = Linear(samples.seen_with(start), plain).rewhitened()
    fit = _climb_delay(fit, range(4)).rewhitened()
    fit = refined(fit, knobs).rewhitened()
    for control in range(4):
        fit = _climb_delay(fit, [control])
    fit = refined(fit.rewhitened(), knobs).rewhitened()
    for control in range(4):
        fit, curve_knobs = _try_curve(fit, control)
        knobs += curve_knobs
    # A dead zone and an expo can stand in for each other, and take longer to tell apart.
    for _ in range(6 if fit.structure.curves.any() else 2):
        fit = refined(fit, knobs).rewhitened()
    for control in range(4):
        fit = _climb_delay(fit, [control])
    return refined(fit, knobs).rewhitened()


def _lag_knobs() -> list[Knob]:
    return [
        Knob("lags_s", (i,), low, high, 0.02 * first, 0.5 * first)
        for i, (first, (low, high)) in enumerate(zip(FIRST_LAGS_S, LAG_RANGES_S, strict=True))
    ]


def _wind_knobs(samples: Samples) -> list[Knob]:
    indices = np.ndindex(samples.flight_count, 2)
    return [Knob("winds_ned_mps", index, -20.0, 20.0, 0.1, 3.0) for index in indices]


def _climb_delay(fit: Linear, controls: Sequence[int]) -> Linear:
    """Lengthen or shorten these controls' delay for as long as that helps."""
    for change in 1, -1:
        start = fit
        while all(
            0 <= fit.structure.delay_steps[i] + change <= LONGEST_DELAY_STEPS for i in controls
        ):
            trial = fit.with_structure(fit.structure.with_delay(controls, change))
            if trial.cost >= fit.cost:
                break
            fit = trial
        if fit is not start:
            break
    return fit


def _try_curve(fit: Linear, control: int) -> tuple[Linear, list[Knob]]:
    """Look for a dead zone and expo on one stick. Returns the knobs of what was found."""
    low, high = np.quantile(fit.samples.sticks[fit.samples.usable, control], (0.05, 0.95))
    if high - low < 2 * SMALLEST_DEAD_ZONE:
        return fit, []

    def curved(centre: float, dead_zone: float, expo: float = 0.0) -> Structure:
        curves = fit.structure.curves.copy()
        curves[control] = centre, dead_zone, expo, 0.0
        return replace(fit.structure, curves=curves)

    centres = np.linspace(low, high, 19)
    curvature, slope = normal_equations(fit, [curved(c, DEAD_ZONE_TRIED) for c in centres])
    centre = centres[np.argmax(slope / np.sqrt(np.diag(curvature) + 1e-9))]
    knobs = [
        Knob("curves", (control, 0), low, high, 0.004, 0.05),
        Knob("curves", (control, 1), 0.0, 0.25, 0.004, 0.05),
        Knob("curves", (control, 2), 0.0, 0.5, 0.02, 0.3),
        Knob("curves", (control, 3), -0.2, 0.2, 0.01, 0.1),
    ]
    trial = refined(fit.with_structure(curved(centre, DEAD_ZONE_TRIED / 2)), knobs)
    if trial.cost < fit.cost:
        trial = refined(trial, knobs)
    centre, dead_zone, expo, _ = trial.structure.curves[control]
    if dead_zone < SMALLEST_DEAD_ZONE:
        trial = fit.with_structure(curved(centre, 0.0, expo))
        knobs = knobs[::2]
    return (trial, knobs) if trial.cost < fit.cost - CURVE_WORTH else (fit, [])

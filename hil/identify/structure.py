"""Fitting what is not linear: delays, the lags' time constants, the wind and the stick curves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from flightctl.arrays import Array
from flightctl.model.dynamics import LONGEST_DELAY_STEPS
from flightctl.model.predict import INPUT_COUNT, OUTPUTS
from hil.identify import linear
from hil.identify.linear import Linear, Whitening
from hil.identify.samples import Samples, Structure

FIRST_LAGS_S = np.array([0.06, 0.35, 0.03, 0.09, 0.35])
LAG_RANGES_S = np.array([(0.02, 0.15), (0.18, 1.0), (0.012, 0.05), (0.06, 0.16), (0.2, 1.0)])
DEAD_ZONE_TRIED = 0.03
# A curve must earn its place, because undoing one that is not there makes the policy chatter.
CURVE_WORTH = 0.02  # The least gain in the summed log misfit.
SMALLEST_DEAD_ZONE = 0.008


@dataclass(frozen=True)
class Knob:
    """One number of a Structure."""

    field: str
    index: tuple[int, ...]
    low: float
    high: float
    nudge: float  # For derivatives.
    spread: float  # How far it may plausibly move.

    def moved(self, structure: Structure, change: float) -> Structure:
        values = getattr(structure, self.field).copy()
        values[self.index] = np.clip(values[self.index] + change, self.low, self.high)
        return replace(structure, **{self.field: values})


@dataclass(frozen=True)
class Fitted:
    samples: Samples
    structure: Structure
    inputs: Array
    whitening: Whitening
    linear: Linear

    @property
    def cost(self) -> float:
        """Comparable only between fits with the same whitening."""
        return float(np.log(self.linear.misfit + 1e-12).sum())

    def with_structure(self, structure: Structure) -> "Fitted":
        return _fitted(self.samples, structure, self.whitening)

    def rewhitened(self) -> "Fitted":
        residuals = self.samples.outputs - self.inputs @ self.linear.coefficients
        whitening = linear.whitening_for(residuals, self.samples.usable)
        return _fitted(self.samples, self.structure, whitening)


def _fitted(samples: Samples, structure: Structure, whitening: Whitening) -> Fitted:
    inputs = samples.inputs(structure)
    fit = linear.fit(inputs, samples.outputs, whitening)
    return Fitted(samples, structure, inputs, whitening, fit)


def first_fit(samples: Samples, structure: Structure) -> Fitted:
    plain = linear.plain_whitening(samples.usable, samples.outputs)
    return _fitted(samples, structure, plain)


def fit_structure(samples: Samples) -> Fitted:
    start = Structure(FIRST_LAGS_S, (0,) * 4, np.zeros((4, 4)), np.zeros((samples.flight_count, 2)))
    knobs = [*_lag_knobs(), *wind_knobs(samples)]
    fit = _climb_delay(first_fit(samples, start).rewhitened(), range(4)).rewhitened()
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


def wind_knobs(samples: Samples) -> list[Knob]:
    indices = np.ndindex(samples.flight_count, 2)
    return [Knob("winds_ned_mps", index, -20.0, 20.0, 0.1, 3.0) for index in indices]


def _climb_delay(fit: Fitted, controls: Sequence[int]) -> Fitted:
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


def _try_curve(fit: Fitted, control: int) -> tuple[Fitted, list[Knob]]:
    """Look for a dead zone and expo on one stick. Returns the knobs of what was found."""
    low, high = np.quantile(fit.samples.sticks[fit.samples.usable, control], (0.05, 0.95))
    if high - low < 2 * SMALLEST_DEAD_ZONE:
        return fit, []

    def curved(centre: float, dead_zone: float, expo: float = 0.0) -> Structure:
        curves = fit.structure.curves.copy()
        curves[control] = centre, dead_zone, expo, 0.0
        return replace(fit.structure, curves=curves)

    centres = np.linspace(low, high, 19)
    curvature, slope = _normal_equations(fit, [curved(c, DEAD_ZONE_TRIED) for c in centres])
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


def refined(fit: Fitted, knobs: Sequence[Knob]) -> Fitted:
    """One Gauss-Newton step on the knobs, shortened until it helps."""
    nudges = np.array([_inward(knob, fit.structure) for knob in knobs])
    nudged = [knob.moved(fit.structure, nudge) for knob, nudge in zip(knobs, nudges, strict=True)]
    curvature, slope = _normal_equations(fit, nudged)
    curvature += np.diag([(knob.nudge / knob.spread) ** 2 for knob in knobs])
    step = np.linalg.solve(curvature, slope) * nudges
    # A knob that presses on its limit stays there, and must not drag the others along.
    free = np.array(
        [
            getattr(k.moved(fit.structure, change), k.field)[k.index] != _value(k, fit.structure)
            for k, change in zip(knobs, step, strict=True)
        ]
    )
    step[:] = 0.0
    step[free] = np.linalg.solve(curvature[np.ix_(free, free)], slope[free]) * nudges[free]
    for share in 1.0, 0.4, 0.1:
        structure = fit.structure
        for knob, change in zip(knobs, step, strict=True):
            structure = knob.moved(structure, share * change)
        trial = fit.with_structure(structure)
        if trial.cost < fit.cost:
            return trial
    return fit


def _value(knob: Knob, structure: Structure) -> float:
    return float(getattr(structure, knob.field)[knob.index])


def _inward(knob: Knob, structure: Structure) -> float:
    return knob.nudge if _value(knob, structure) + knob.nudge <= knob.high else -knob.nudge


def _normal_equations(fit: Fitted, others: Sequence[Structure]) -> tuple[Array, Array]:
    """For a move part of the way to each other structure, with the coefficients free to follow."""
    beta = fit.linear.coefficients
    predicted = fit.inputs @ beta
    changes = np.stack([fit.samples.inputs(other) @ beta - predicted for other in others], axis=2)
    total = np.zeros((len(others) + 1,) * 2)
    for output in range(len(OUTPUTS)):
        columns = np.column_stack([fit.inputs, changes[:, output], fit.samples.outputs[:, output]])
        rows = fit.whitening.apply(output, columns)
        gram = rows.T @ rows
        inner = gram[:INPUT_COUNT, :INPUT_COUNT] + np.diag(fit.linear.priors[output])
        cross = gram[:INPUT_COUNT, INPUT_COUNT:]
        total += gram[INPUT_COUNT:, INPUT_COUNT:] - cross.T @ np.linalg.solve(inner, cross)
    return total[:-1, :-1], total[:-1, -1]

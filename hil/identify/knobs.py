"""Gauss-Newton steps on the numbers of a Structure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from flightctl.arrays import Array
from flightctl.model.predict import INPUT_COUNT, OUTPUTS
from hil.identify.linear import Linear
from hil.identify.samples import Structure


@dataclass(frozen=True)
class Knob:
    """One number of a Structure."""

    field: str
    index: tuple[int, ...]
    low: float
    high: float
    nudge: float  # For derivatives.
    spread: float  # How far it may plausibly move.

    def value(self, structure: Structure) -> float:
        return float(getattr(structure, self.field)[self.index])

    def inward_nudge(self, structure: Structure) -> float:
        return self.nudge if self.value(structure) + self.nudge <= self.high else -self.nudge

    def moved(self, structure: Structure, change: float) -> Structure:
        values = getattr(structure, self.field).copy()
        values[self.index] = np.clip(values[self.index] + change, self.low, self.high)
        return replace(structure, **{self.field: values})


def refined(fit: Linear, knobs: Sequence[Knob]) -> Linear:
    """One Gauss-Newton step on the knobs, shortened until it helps."""
    start = fit.structure
    nudges = np.array([knob.inward_nudge(start) for knob in knobs])
    nudged = [knob.moved(start, nudge) for knob, nudge in zip(knobs, nudges, strict=True)]
    curvature, slope = normal_equations(fit, nudged)
    curvature += np.diag([(knob.nudge / knob.spread) ** 2 for knob in knobs])
    step = np.linalg.solve(curvature, slope) * nudges
    # A knob that presses on its limit stays there, and must not drag the others along.
    moves = zip(knobs, step, strict=True)
    free = np.array([knob.value(knob.moved(start, by)) != knob.value(start) for knob, by in moves])
    step[:] = 0.0
    step[free] = np.linalg.solve(curvature[np.ix_(free, free)], slope[free]) * nudges[free]
    for share in 1.0, 0.4, 0.1:
        structure = start
        for knob, change in zip(knobs, step, strict=True):
            structure = knob.moved(structure, share * change)
        trial = fit.with_structure(structure)
        if trial.cost < fit.cost:
            return trial
    return fit


def normal_equations(fit: Linear, others: Sequence[Structure]) -> tuple[Array, Array]:
    """For a move part of the way to each other structure, with the coefficients free to follow."""
    beta = fit.coefficients
    predicted = fit.inputs @ beta
    changes = np.stack([fit.samples.inputs(other) @ beta - predicted for other in others], axis=2)
    total = np.zeros((len(others) + 1,) * 2)
    for output in range(len(OUTPUTS)):
        wanted = fit.samples.outputs[:, output]
        rows = fit.whitening.apply(output, fit.inputs, changes[:, output], wanted)
        gram = rows.T @ rows
        inner = gram[:INPUT_COUNT, :INPUT_COUNT] + np.diag(fit.priors[output])
        cross = gram[:INPUT_COUNT, INPUT_COUNT:]
        total += gram[INPUT_COUNT:, INPUT_COUNT:] - cross.T @ np.linalg.solve(inner, cross)
    return total[:-1, :-1], total[:-1, -1]

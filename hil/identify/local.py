"""Locally weighted regression, and its compiled form.

A helicopter's derivatives change with its airspeed, so that is what makes a sample near. Samples
are weighed in half-second blocks, as long as the whitening filter that mixes them.
"""

import math

import numpy as np
from scipy.spatial.distance import cdist

from flightctl.arrays import Array
from flightctl.model.predict import INPUT_COUNT, OUTPUTS, LocalModels, accelerations_of, closeness
from flightctl.state import STEP_S
from hil.identify.inputs import AIRSPEED
from hil.identify.linear import HARD_WIRED, Linear
from hil.identify.whitening import Whitening, plain_whitening, whitening_for

BLOCK_STEPS = 25
LEFT_OUT_S = 16.0
BANDWIDTHS_MPS = (math.inf, 8.0, 4.0, 2.0)
# Every sample keeps this weight, so that where data thins out the fit tends to the global one.
LEAST_WEIGHT = 0.02
WORTH_NARROWING = 0.005  # The least gain in the summed log error.
MOST_QUERIES = 340
ANCHORS = 12
AIRSPEED_PRIOR = 4.0  # Derivatives of about 0.5 for each m/s.
SCOUTING_MPS = 2.0


class Regression:
    """The exact form: it solves β = (XᵀWX)⁻¹XᵀWy afresh for each query."""

    def __init__(self, fit: Linear, whitening: Whitening) -> None:
        count = len(fit.inputs) // BLOCK_STEPS

        def blocks(rows: Array) -> Array:
            return rows[: count * BLOCK_STEPS].reshape(count, BLOCK_STEPS, -1)

        used = np.flatnonzero(blocks(fit.samples.usable.astype(float)).any(axis=(1, 2)))
        self.airspeeds_mps = blocks(fit.inputs[:, AIRSPEED])[used].mean(axis=1)
        self.times_s = used * BLOCK_STEPS * STEP_S
        self._grams = np.empty((len(used), len(OUTPUTS), INPUT_COUNT + 1, INPUT_COUNT + 1))
        for output in range(len(OUTPUTS)):
            rows = blocks(whitening.apply(output, fit.inputs, fit.samples.outputs[:, output]))[used]
            self._grams[:, output] = rows.transpose(0, 2, 1) @ rows
        self._priors = fit.priors
        self._queries = np.unique(np.linspace(0, len(used) - 1, MOST_QUERIES).astype(int))

    def coefficients(
        self, airspeeds_mps: Array, bandwidth_mps: float, shares: Array | float = 1.0
    ) -> Array:
        """By query, input and output. `shares` says how much each block takes part."""
        distances = cdist(airspeeds_mps, self.airspeeds_mps, "sqeuclidean")
        weights = (np.exp(-0.5 * distances / bandwidth_mps**2) + LEAST_WEIGHT) * shares
        gram = np.tensordot(weights, self._grams, 1)
        priors = self._priors.copy()
        if math.isfinite(bandwidth_mps):  # A slope that averages to nothing may matter locally.
            priors[:, AIRSPEED] = np.minimum(priors[:, AIRSPEED], AIRSPEED_PRIOR)
        held = gram[..., :-1, :-1] + priors[:, :, None] * np.eye(INPUT_COUNT)
        beta = np.linalg.solve(held, gram[..., :-1, -1:])
        coefficients: Array = (beta[..., 0] * HARD_WIRED).transpose(0, 2, 1)
        return coefficients

    def left_out_error(self, bandwidth_mps: float) -> float:
        """Each block is predicted without the 16 s around it, which are too much like it."""
        queries = self._queries
        apart = np.abs(self.times_s[queries, None] - self.times_s) > LEFT_OUT_S / 2
        beta = self.coefficients(self.airspeeds_mps[queries], bandwidth_mps, apart.astype(float))
        both = np.pad(beta, ((0, 0), (0, 1), (0, 0)), constant_values=-1.0)
        errors = np.einsum("qio,qoij,qjo->o", both, self._grams[queries], both, optimize=True)
        return float(np.log(errors + 1e-12).sum())

    def best_bandwidth_mps(self) -> float:
        best_mps, best = math.inf, math.inf
        for bandwidth_mps in BANDWIDTHS_MPS:
            error = self.left_out_error(bandwidth_mps)
            if error < best - WORTH_NARROWING:
                best_mps, best = bandwidth_mps, error
        return best_mps

    def compiled(self, bandwidth_mps: float, shares: Array | float = 1.0) -> LocalModels:
        """The few local models whose blend comes closest to the exact fit where there is data."""
        queries = self.airspeeds_mps[self._queries]
        anchors, spacing_mps = _spread_out(queries, ANCHORS)
        if math.isinf(bandwidth_mps):
            anchors = anchors[:1]
        reach_mps = max(spacing_mps, 0.5)
        at_anchors = self.coefficients(anchors, bandwidth_mps, shares)
        if len(anchors) == 1:
            return LocalModels(anchors, reach_mps, at_anchors)
        blend = np.column_stack(
            [closeness(anchor, reach_mps, tuple(queries.T)) for anchor in anchors]
        )
        blend /= blend.sum(axis=1, keepdims=True)
        exact = self.coefficients(queries, bandwidth_mps, shares)
        missing = exact - np.tensordot(blend, at_anchors, 1)
        # The ridge keeps each model near its own anchor's, which matters beyond the data.
        solver = np.linalg.solve(blend.T @ blend + 0.1 * np.eye(len(anchors)), blend.T)
        coefficients = at_anchors + np.tensordot(solver, missing, 1)
        return LocalModels(anchors, reach_mps, coefficients)


def regression_for(fit: Linear) -> tuple[Regression, float]:
    """The regression, and the bandwidth that predicts best."""

    def rewhitened(regression: Regression, bandwidth_mps: float) -> Regression:
        residuals = samples.outputs - predictions(regression.compiled(bandwidth_mps), fit.inputs)
        return Regression(fit, whitening_for(residuals, samples.usable))

    # The linear fit's whitening takes a change with airspeed for slow noise, and would hide it.
    samples = fit.samples
    scout = Regression(fit, plain_whitening(samples.usable, samples.outputs))
    scout = rewhitened(scout, SCOUTING_MPS)
    bandwidth_mps = scout.best_bandwidth_mps()
    if math.isinf(bandwidth_mps):
        return Regression(fit, fit.whitening), bandwidth_mps
    return rewhitened(scout, bandwidth_mps), bandwidth_mps


def predictions(models: LocalModels, inputs: Array) -> Array:
    # The prediction is plain arithmetic, so it takes whole columns as well as numbers.
    return np.column_stack(accelerations_of(models, tuple(np.ascontiguousarray(inputs.T))))


def _spread_out(airspeeds_mps: Array, count: int) -> tuple[Array, float]:
    """Hover, then again and again the point farthest from those taken; and the gap that is left."""
    anchors = np.zeros((1, 3))
    for _ in range(count - 1):
        gaps = cdist(airspeeds_mps, anchors).min(axis=1)
        anchors = np.vstack([anchors, airspeeds_mps[gaps.argmax()]])
    return anchors, float(gaps.max())

"""Taking the noise's colour and loudness out of the regression.

A gust lasts for seconds, and the pilot answers it, so plain least squares would blame the sticks
for it. Each output's equation is therefore filtered until its residual is white, which makes this
a prediction-error fit: unbiased under closed-loop piloting, and deaf to vibration.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from flightctl.arrays import Array, Mask
from flightctl.model.predict import OUTPUTS
from hil.compiler.jit import kernel

FILTER_STEPS = 20
LOUDNESS_STEPS = 25
WHITE_FLOOR = 1e-4  # No band counts for more than this allows, however quiet its residual.


@dataclass(frozen=True)
class Whitening:
    """For each output: a filter, and then a factor for each sample, that leave unit white noise."""

    taps: Array
    factors: Array

    def apply(self, output: int, *columns: Array) -> Array:
        return _filtered(np.column_stack(columns), self.taps[output], self.factors[output])


def plain_whitening(usable: Mask, outputs: Array) -> Whitening:
    """Ordinary least squares, to start from."""
    spread = outputs[usable].std(axis=0) + 1e-9
    return Whitening(np.ones((len(OUTPUTS), 1)), usable / spread[:, None])


def whitening_for(residuals: Array, usable: Mask) -> Whitening:
    all_taps, factors = [], []
    for residual in np.ascontiguousarray(residuals.T):
        # The filter should suit the calm moments, on which the factors then put the weight.
        taps = np.ones(1)
        for _ in range(2):
            taps = _predictor(residual, usable / np.sqrt(_loudness(residual, taps, usable)))
        all_taps.append(taps)
        factors.append(usable / np.sqrt(_loudness(residual, taps, usable)))
    return Whitening(np.array(all_taps), np.array(factors))


def _loudness(residual: Array, taps: Array, usable: Mask) -> Array:
    """The filtered residual's variance around each sample, and never below the typical one.

    Outliers, and violent moments in which limits bite, thus count for little.
    """
    squares = np.convolve(residual, taps)[: len(residual)] ** 2 * usable
    share = np.maximum(uniform_filter1d(usable.astype(float), LOUDNESS_STEPS), 1e-3)
    local = uniform_filter1d(squares, LOUDNESS_STEPS) / share
    variance: Array = np.maximum(local, np.median(local[usable]) + 1e-12)
    return variance


def _predictor(residual: Array, factors: Array) -> Array:
    """The filter that leaves only what the residual's own past cannot predict."""
    padded = np.pad(residual, (FILTER_STEPS, 0))
    past = np.lib.stride_tricks.sliding_window_view(padded, FILTER_STEPS + 1)[:, ::-1]
    weighted = past * factors[:, None]
    gram = weighted.T @ weighted
    gram += (WHITE_FLOOR * gram[0, 0] + 1e-12) * np.eye(len(gram))
    return np.concatenate([[1.0], -np.linalg.solve(gram[1:, 1:], gram[1:, 0])])


@kernel
def _filtered(columns: Array, taps: Array, factors: Array) -> Array:
    count, width = columns.shape
    flat = columns.reshape(-1)
    result = np.zeros(count * width)
    # In pieces that stay in the cache, each one long loop that vectorises.
    for first in range(len(taps), count, 64):
        start, stop = first * width, min(first + 64, count) * width
        piece = result[start:stop]
        for lag in range(len(taps)):
            tap, earlier = taps[lag], flat[start - lag * width : stop - lag * width]
            for i in range(len(piece)):
                piece[i] += tap * earlier[i]
    shaped = result.reshape(count, width)
    for k in range(count):
        for i in range(width):
            shaped[k, i] *= factors[k]
    return shaped

"""What an estimator reports but no aircraft does: outliers of one sample, and resets.

Both are steps that the motion does not explain. To count, such a step must exceed a floor and stand
far above those around it, so that neither noise nor vibration does.
"""

from collections.abc import Sequence

import numpy as np
import scipy  # Its parts are slow to load, and so are loaded when first used.

from flightctl.arrays import Array, Mask
from flightctl.logs.series import Series
from flightctl.state import STEP_S

OUTLIER_FLOORS = 0.1, 0.03, 0.2, 0.4  # In m, rad, m/s and rad/s, as the state's streams come.
RESET_FLOOR_M, RESET_FLOOR_RAD, RESET_FLOOR_MPS = 0.15, 0.04, 0.3
TREND_SAMPLES, NOISE_SAMPLES = 5, 25
ABOVE_NOISE = 8


def outliers(series: Series, floor: float) -> Mask:
    """The samples that leave the trend, and from which the next one returns to it."""
    steps = _off_trend(series)
    large = _large(steps, series, floor)
    there, back = steps[:-1], steps[1:]
    returns = np.abs(there + back) < 0.5 * np.maximum(np.abs(there), np.abs(back))
    return np.pad(((large[:-1] | large[1:]) & returns).any(axis=1), 1)


def resets_s(state: Sequence[Series]) -> Array:
    """The times of the samples before and after each reset, as rows."""
    position, angles, velocity, rates = state
    attitudes = scipy.spatial.transform.Rotation.from_euler("xyz", angles.values)
    turns_rad = (attitudes[:-1].inv() * attitudes[1:]).as_rotvec()
    unexplained = (
        (position, np.diff(position.values, axis=0) - _gains(velocity, position), RESET_FLOOR_M),
        (angles, turns_rad - _gains(rates, angles), RESET_FLOOR_RAD),
        (velocity, _off_trend(velocity), RESET_FLOOR_MPS),
    )
    spans_s = []
    for series, steps, floor in unexplained:
        rows = np.flatnonzero(_large(steps, series, floor).any(axis=1))
        spans_s.append(np.column_stack([series.time_s[rows], series.time_s[rows + 1]]))
    return np.concatenate(spans_s)


def _gains(derivative: Series, series: Series) -> Array:
    """What the derivative adds between each two samples of the series."""
    return np.diff(derivative.integral().at(series.time_s), axis=0)


def _off_trend(series: Series) -> Array:
    steps, steps_s = np.diff(series.values, axis=0), np.diff(series.time_s)[:, None]
    return steps - steps_s * _running_median(steps / steps_s, TREND_SAMPLES)


def _large(steps: Array, series: Series, floor: float) -> Mask:
    # More can happen unseen across dropped samples.
    periods = np.diff(series.time_s)[:, None] / max(series.period_s, STEP_S)
    noise = _running_median(np.abs(steps), NOISE_SAMPLES)
    return np.abs(steps) > (floor + ABOVE_NOISE * noise) * np.maximum(periods, 1)


def _running_median(values: Array, samples: int) -> Array:
    return np.column_stack([scipy.ndimage.median_filter(column, samples) for column in values.T])

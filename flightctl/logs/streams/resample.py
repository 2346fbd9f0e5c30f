"""Streams of any rate, brought onto one 50 Hz grid without a shift in time."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from flightctl.arrays import Array, Mask
from flightctl.logs.series import Series
from flightctl.logs.streams.glitches import OUTLIER_FLOORS, outliers, resets_s
from flightctl.state import LONGEST_BRIDGE_MS, RATE_HZ, STEP_S

# A hole that is longer than both is a gap.
LONGEST_BRIDGE_S, LONGEST_BRIDGE_PERIODS = LONGEST_BRIDGE_MS / 1000, 4.5

# The low-pass for faster streams: flat to 12 Hz, and 50 dB down from 28 Hz.
CUTOFF_HZ = 20
REACH_STEPS = 5  # To either side.
OVERSAMPLING = 20


class Grid(NamedTuple):
    start_s: float
    rows: Array
    measured: Mask
    unbroken: Mask  # False in a gap and at an estimator reset.


def resampled(series: list[Series]) -> Grid:
    """From the four streams of the state, and the sticks."""
    position, angles, velocity, rates, sticks = series
    # The grid starts on a sample of the rates, the signal that interpolation would blur most.
    start_s, end_s = rates.time_s[[0, -1]]
    grid_s = start_s + np.arange(round((end_s - start_s) * RATE_HZ) + 1) * STEP_S
    angles = angles.unwrapped()

    state, measured = [], np.ones(len(grid_s), bool)
    for one, floor in zip((position, angles, velocity, rates), OUTLIER_FLOORS, strict=True):
        wild = outliers(one, floor)
        state.append(one.rows(~wild))
        nearest = np.rint((one.time_s[wild] - start_s) * RATE_HZ).astype(int)
        measured[nearest.clip(0, len(grid_s) - 1)] = False

    columns, broken = [], _touched(grid_s, resets_s(state))
    for one in *state, sticks:
        hole_s, period_s = _hole_s(one.time_s, grid_s), one.period_s
        broken |= hole_s > max(LONGEST_BRIDGE_S, LONGEST_BRIDGE_PERIODS * min(period_s, 2 * STEP_S))
        measured &= hole_s <= 1.5 * max(period_s, STEP_S)
        columns.append(_low_passed(one, grid_s) if _is_fast(one) else one.at(grid_s))
    if any(map(_is_fast, (*state, sticks))):  # The filter reaches across each break and end.
        padded = np.pad(broken, REACH_STEPS, constant_values=True)
        broken = np.max(sliding_window_view(padded, 2 * REACH_STEPS + 1), axis=1)
    return Grid(float(start_s), np.hstack(columns), measured, ~broken)


def _is_fast(series: Series) -> bool:
    return series.period_s < 0.9 * STEP_S


def _low_passed(series: Series, grid_s: Array) -> Array:
    """A symmetric filter, which delays no frequency, on a grid far finer than the log's."""
    reach, fine_step_s = REACH_STEPS * OVERSAMPLING, STEP_S / OVERSAMPLING
    lags_s = np.arange(-reach, reach + 1) * fine_step_s
    weights = np.sinc(2 * CUTOFF_HZ * lags_s) * np.kaiser(len(lags_s), 5)
    count = (len(grid_s) - 1) * OVERSAMPLING + len(lags_s)
    fine = series.at(grid_s[0] + lags_s[0] + np.arange(count) * fine_step_s)
    windows = sliding_window_view(fine, len(lags_s), axis=0)[::OVERSAMPLING]
    filtered: Array = np.einsum("rcw,w->rc", windows, weights / weights.sum())
    return filtered


def _hole_s(time_s: Array, grid_s: Array) -> Array:
    """The time between the samples on either side of each grid point; 0 where one is on it."""
    padded = np.concatenate([[-np.inf], time_s, [np.inf]])
    after = np.searchsorted(padded, grid_s)
    before_s, after_s = grid_s - padded[after - 1], padded[after] - grid_s
    return np.where(np.minimum(before_s, after_s) < 0.15 * STEP_S, 0.0, before_s + after_s)


def _touched(grid_s: Array, spans_s: Array) -> Mask:
    """The grid points within a step of any span, which are at least one for each."""
    starts_s, ends_s = np.sort(spans_s + np.array([-0.6, 0.6]) * STEP_S, axis=0).T
    touched: Mask = starts_s.searchsorted(grid_s) > ends_s.searchsorted(grid_s)
    return touched

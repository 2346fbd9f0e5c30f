"""A flight whose every sample is known, and the means to read logs of it."""

from pathlib import Path

import numpy as np

from flightctl.logs.columns import COLUMNS
from flightctl.logs.read import flight_in
from flightctl.settings import Settings
from flightctl.state import GRAVITY_MPS2


def swaying(time_s):
    """Rows of state and sticks: northwards at 1 m/s, rolling from side to side."""
    sin, cos, zero = np.sin(2 * time_s), np.cos(2 * time_s), 0 * time_s
    position = time_s, -0.05 * GRAVITY_MPS2 * sin, zero - 10
    velocity = zero + 1, -0.1 * GRAVITY_MPS2 * cos, zero
    sticks = 0.4 * cos, 0.3 * sin, 0.2 + 0.1 * sin, -0.2 * cos
    return np.column_stack(
        [*position, 0.2 * sin, zero, zero, *velocity, 0.4 * cos, zero, zero, *sticks]
    )


def table(seconds=12, rate_hz=50):
    time_s = np.arange(seconds * rate_hz + 1) / rate_hz
    return np.column_stack([time_s, swaying(time_s)])


def csv_of(rows, names=COLUMNS):
    lines = (",".join(f"{value:.6f}" for value in row) for row in rows)
    return "\n".join([",".join(names), *lines, ""])


def read(data, settings=None):
    data = data.encode() if isinstance(data, str) else data
    return flight_in(data, Path("misnamed.txt"), settings or Settings())


def error_of(stretch):
    """The largest error in each column."""
    time_s = stretch.start_s + np.arange(len(stretch.rows)) / 50
    return np.abs(stretch.rows - swaying(time_s)).max(axis=0)

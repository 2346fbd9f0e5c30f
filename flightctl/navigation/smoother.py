"""The backward pass of Rauch, Tung and Striebel, on the filter's errors."""

from array import array
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from flightctl.arrays import Array
from flightctl.navigation.inertial import GYRO, SIZE, Motion
from flightctl.navigation.leg import Stride

USED = slice(GYRO.stop)  # The errors that bear on a motion.


class Kept(NamedTuple):
    start_s: float
    end_s: float
    motions: "array[float]"  # Flat, since hours of tuples would fill the memory.
    error: Array
    gain: Array  # It carries an error at the end back to the start.


class Smoother:
    """It watches the filter go forwards."""

    def __init__(self) -> None:
        self._strides: list[Kept] = []

    def watch(self, stride: Stride) -> None:
        *passed, end = stride.motions
        flat = array("d")
        for time_s, *vectors in passed:
            flat.extend((time_s, *chain(*vectors)))
        carried = stride.transition.dot(stride.start_covariance)
        gain = np.linalg.solve(stride.predicted_covariance, carried).T
        self._strides.append(Kept(stride.start_s, end.time_s, flat, stride.error, gain))

    def backwards(self) -> Iterator[Motion]:
        """At each sample that the filter has passed, from the last."""
        at_start, later_s = np.zeros(SIZE), None
        for start_s, end_s, flat, error, gain in reversed(self._strides):
            # Nothing carries back across a new alignment.
            at_end = error + at_start if end_s == later_s else error
            at_start, later_s = gain.dot(at_end), start_s
            rows = np.reshape(flat, (-1, 17))[::-1]
            shares = (rows[:, :1] - start_s) / (end_s - start_s)
            errors = at_start[USED] + shares * (at_end - at_start)[USED]
            for row, one in zip(rows.tolist(), errors.tolist(), strict=True):
                parts = row[1:4], row[4:8], row[8:11], row[11:14], row[14:]
                yield Motion._make((row[0], *parts)).corrected(one)

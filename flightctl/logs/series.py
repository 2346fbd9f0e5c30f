"""Timed samples, at the rate that they were logged."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from flightctl.arrays import Array, Indices, Mask

Span = tuple[float, float]  # From one time to another.
# Anything larger is damage, and would overflow the arithmetic that follows.
LARGEST_VALUE, LATEST_S = 1e8, 1e11


class Series(NamedTuple):
    name: str  # As the log's format calls it.
    time_s: Array
    values: Array  # One row for each time.

    def cleaned(self, largest: float = LARGEST_VALUE) -> "Series":
        """Only the sound samples, in order of time and one for each microsecond."""
        sound = (np.abs(self.values) < largest).all(axis=1) & (np.abs(self.time_s) < LATEST_S)
        time_s, first = np.unique(self.time_s[sound].round(6), return_index=True)
        return Series(self.name, time_s, self.values[sound][first])

    def within(self, start_s: float, end_s: float) -> "Series":
        return self.rows(rows_within(self.time_s, start_s, end_s))

    def rows(self, chosen: slice | Mask | Indices) -> "Series":
        return Series(self.name, self.time_s[chosen], self.values[chosen])

    def at(self, time_s: Array) -> Array:
        """The values at other times, interpolated."""
        return np.column_stack([np.interp(time_s, self.time_s, one) for one in self.values.T])

    def held_at(self, time_s: Array) -> Array:
        """The latest values at other times; before the first sample, its own."""
        return self.values[np.maximum(self.time_s.searchsorted(time_s, "right") - 1, 0)]

    def columns(self, *places: int) -> "Series":
        return self._replace(values=self.values[:, places])

    def scaled(self, factors: ArrayLike) -> "Series":
        return self._replace(values=self.values * np.asarray(factors))

    def unwrapped(self) -> "Series":
        """Angles that count every turn, and so can be interpolated."""
        return self._replace(values=np.unwrap(self.values, axis=0))

    def spliced(self, spans_s: Sequence[Span], other: "Series") -> "Series":
        """These samples within the spans, and the other's for the rest of the time."""
        ours, theirs = during(spans_s, self.time_s), ~during(spans_s, other.time_s)
        time_s = np.append(self.time_s[ours], other.time_s[theirs])
        values = np.vstack([self.values[ours], other.values[theirs]])
        return Series(self.name, time_s, values).rows(time_s.argsort())

    def spans_s(self, longest_step_s: float) -> list[Span]:
        """From the first to the last sample of each run without a longer step."""
        holes = np.flatnonzero(np.diff(self.time_s) > longest_step_s)
        firsts_s, lasts_s = self.time_s[np.append(0, holes + 1)], self.time_s[np.append(holes, -1)]
        return list(zip(firsts_s.tolist(), lasts_s.tolist(), strict=True))

    def integral(self) -> "Series":
        areas = np.diff(self.time_s)[:, None] * (self.values[1:] + self.values[:-1]) / 2
        return self._replace(values=np.pad(areas.cumsum(axis=0), ((1, 0), (0, 0))))

    @property
    def period_s(self) -> float:
        return float(np.median(np.diff(self.time_s)))


def rows_within(time_s: Array, start_s: float, end_s: float) -> slice:
    """Of rising times, with both ends included."""
    return slice(time_s.searchsorted(start_s), time_s.searchsorted(end_s, "right"))


def during(spans_s: Sequence[Span], time_s: Array) -> Mask:
    """Which times lie within one of these rising spans, its start included and its end not."""
    inside: Mask = np.searchsorted(np.ravel(spans_s), time_s, "right") % 2 == 1
    return inside


def rms(values: Array) -> Array:
    """Along the first axis."""
    roots: Array = np.sqrt(np.mean(values**2, axis=0))
    return roots


def wrapped_rad(angles_rad: Array) -> Array:
    return angles_rad - math.tau * np.rint(angles_rad / math.tau)


def turned_ned(vectors: Array, bearing_rad: Array) -> Array:
    """Rows of forward, right and down, as north, east and down."""
    forward, right, down = vectors
    level = (forward + 1j * right) * np.exp(1j * bearing_rad)
    return np.array([level.real, level.imag, down])


def angles_in(quaternions: Series) -> Series:
    """Roll, pitch and yaw, for those that have unit length."""
    name, time_s, values = quaternions.cleaned()
    unit = np.abs(np.linalg.norm(values, axis=1) - 1) < 0.01
    return Series(name, time_s[unit], angles_of_rows(values[unit]))


def angles_of_rows(quaternions: Array) -> Array:
    w, x, y, z = quaternions.T
    down = 2 * (x * z - w * y), 2 * (y * z + w * x), w * w - x * x - y * y + z * z
    roll, pitch = np.arctan2(down[1], down[2]), np.arctan2(-down[0], np.hypot(down[1], down[2]))
    yaw = np.arctan2(2 * (x * y + w * z), w * w + x * x - y * y - z * z)
    return np.column_stack([roll, pitch, yaw])

"""What every reader makes of its format: timed series, at the rates that they were logged."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from flightctl.arrays import Array
from flightctl.errors import InputError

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
        rows = slice(self.time_s.searchsorted(start_s), self.time_s.searchsorted(end_s, "right"))
        return Series(self.name, self.time_s[rows], self.values[rows])

    def at(self, time_s: Array) -> Array:
        """The values at other times, interpolated."""
        return np.column_stack([np.interp(time_s, self.time_s, one) for one in self.values.T])

    def held_at(self, time_s: Array) -> Array:
        """The latest values at other times; before the first sample, its own."""
        return self.values[np.maximum(self.time_s.searchsorted(time_s, "right") - 1, 0)]

    def columns(self, *places: int) -> "Series":
        return self._replace(values=self.values[:, places])

    def integral(self) -> "Series":
        areas = np.diff(self.time_s)[:, None] * (self.values[1:] + self.values[:-1]) / 2
        return self._replace(values=np.pad(areas.cumsum(axis=0), ((1, 0), (0, 0))))

    @property
    def period_s(self) -> float:
        return float(np.median(np.diff(self.time_s)))


class Phase(NamedTuple):
    """A time throughout which the aircraft is known to be in one mode, flying or not."""

    start_s: float
    end_s: float
    mode: str
    flying: bool


class Objection(NamedTuple):
    """One reason why a log cannot be learned from."""

    cause: str
    remedy: str


@dataclass(frozen=True)
class Streams:
    position_ned_m: Series
    angles_rad: Series
    velocity_ned_mps: Series
    rates_body_radps: Series
    sticks: Series
    phases: list[Phase]
    parameters: dict[str, float] = field(default_factory=dict)
    other_vehicle: str = ""  # Such as "a plane", where the log is known not to be a helicopter's.
    objections: Sequence[Objection] = ()  # Those that only the format's reader can see.
    rate_remedy: str = "Log the state and the sticks at 50 Hz"
    autopilot: str = "ardupilot"  # Or "px4".
    only_mode: str = ""  # If the sticks are fast enough in just one.
    refusal: InputError | None = None  # What rules out learning, whatever else holds.

    @property
    def series(self) -> tuple[Series, ...]:
        """In the order of a flight's columns."""
        state = self.position_ned_m, self.angles_rad, self.velocity_ned_mps, self.rates_body_radps
        return *state, self.sticks


def wrapped_rad(angles_rad: Array) -> Array:
    return angles_rad - math.tau * np.rint(angles_rad / math.tau)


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


def phases_of(
    modes: Series, flying: Series, names: Callable[[int], str], end_s: float
) -> list[Phase]:
    """From a mode number and a flag, each of which holds until it is logged again."""
    modes, flying = modes.cleaned(), flying.cleaned()
    if not len(modes.time_s) or not len(flying.time_s):
        return []
    times_s = np.union1d(modes.time_s, flying.time_s)
    times_s = times_s[(times_s >= max(modes.time_s[0], flying.time_s[0])) & (times_s < end_s)]
    held = np.hstack([modes.held_at(times_s), flying.held_at(times_s)])
    changes = np.flatnonzero(np.diff(held, axis=0, prepend=np.nan).any(axis=1))
    spans_s = pairwise([*times_s[changes].tolist(), end_s])
    return [
        Phase(*span_s, names(int(mode)), bool(flag))
        for span_s, (mode, flag) in zip(spans_s, held[changes], strict=True)
    ]

"""What every reader makes of its format: timed series, at the rates that they were logged."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from flightctl.arrays import Array


class Series(NamedTuple):
    name: str  # As the log's format calls it.
    time_s: Array
    values: Array  # One row for each time.

    def cleaned(self) -> "Series":
        """Only the finite samples, in order of time and one for each time."""
        finite = np.flatnonzero(np.isfinite(self.values).all(axis=1) & np.isfinite(self.time_s))
        time_s, first = np.unique(self.time_s[finite], return_index=True)
        return Series(self.name, time_s, self.values[finite[first]])

    @property
    def period_s(self) -> float:
        return float(np.median(np.diff(self.time_s)))


class Phase(NamedTuple):
    """A time throughout which the aircraft is known to be in one mode, flying or not."""

    start_s: float
    end_s: float
    mode: str
    flying: bool


@dataclass(frozen=True)
class Streams:
    position_ned_m: Series
    angles_rad: Series
    velocity_ned_mps: Series
    rates_body_radps: Series
    sticks: Series
    phases: list[Phase]
    parameters: dict[str, float] = field(default_factory=dict)

    @property
    def series(self) -> tuple[Series, ...]:
        """In the order of a flight's columns."""
        state = self.position_ned_m, self.angles_rad, self.velocity_ned_mps, self.rates_body_radps
        return *state, self.sticks

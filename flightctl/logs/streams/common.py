"""What is found in every format, at the rates that it was logged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flightctl.arrays import Array
from flightctl.errors import InputError
from flightctl.link.pulses import CENTRE_US, LONGEST_US, UNIT_US, VALID_US, stick_of
from flightctl.logs.series import Series

STICK_LIMIT = stick_of(LONGEST_US)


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


def sticks_of(pulses: Series) -> Series:
    """With NaN where the receiver gave no pulse."""
    valid = (pulses.values >= VALID_US.start) & (pulses.values < VALID_US.stop)
    return pulses._replace(values=np.where(valid, (pulses.values - CENTRE_US) / UNIT_US, np.nan))


def numbered(time_s: Array, written: NDArray[Any]) -> tuple[Series, Callable[[int], str]]:
    """Modes that a log gives by name, as `phases_of` takes them."""
    names, numbers = np.unique(np.strings.upper(written.astype(str)), return_inverse=True)
    return Series("modes", time_s, numbers[:, None].astype(float)), names.tolist().__getitem__


def end_of(time_s: Array) -> float:
    """Not the last stamp itself: one that is damaged must not lengthen the flight."""
    return float(np.median(time_s[-5:]))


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

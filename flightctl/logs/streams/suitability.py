"""Whether a log can be learned from at all and, if not, every reason why."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from flightctl.errors import InputError
from flightctl.link.ardupilot import STICK_MODES
from flightctl.logs.card import too_slow
from flightctl.logs.series import Series
from flightctl.logs.streams.common import Objection, Phase, Streams
from flightctl.state import SLOWEST_LOG_HZ
from flightctl.words import listed

GIVE_A_LOG = "Give the .tlog, .bin, .log, .ulg or .csv of a flight"
BY_STICKS = [mode.name for mode in STICK_MODES]


def usable_phases(path: Path, streams: Streams, series: list[Series]) -> list[Phase]:
    """The flying phases of the stick mode that was flown longest."""
    only = streams.only_mode
    modes = [mode for mode in _modes_flown(streams.phases) if mode == only or not only]
    mode = next((mode for mode in modes if mode in BY_STICKS), None)
    phases = [phase for phase in streams.phases if phase.flying and phase.mode == mode]
    objections = [
        *_to_flight(streams, modes),
        *_to_rates(series, phases, streams.rate_remedy),
        *streams.objections,
    ]
    if objections or streams.other_vehicle:
        raise refusal(path, streams.other_vehicle, objections)
    return phases


def refusal(path: Path, other_vehicle: str, objections: Sequence[Objection]) -> InputError:
    causes = [objection.cause for objection in objections]
    remedies = list(dict.fromkeys(objection.remedy for objection in objections))
    if other_vehicle:
        causes.insert(0, f"it is the log of {other_vehicle}, not of a helicopter")
        remedies = ["Give the log of a helicopter flown by hand; `flightctl record` makes one"]
    return InputError(path, "; ".join(causes), ". ".join(remedies))


def _modes_flown(phases: list[Phase]) -> list[str]:
    """The longest first."""
    flown: Counter[str] = Counter()
    for phase in phases:
        flown[phase.mode] += phase.flying * round(1000 * (phase.end_s - phase.start_s))
    return [mode for mode, time_ms in flown.most_common() if time_ms]


def _to_flight(streams: Streams, modes: list[str]) -> Iterator[Objection]:
    remedy = f"Log a flight in {listed(BY_STICKS, 'or')}"
    if streams.phases and not modes:
        yield Objection("the aircraft is never armed and airborne", remedy)
    elif streams.other_vehicle:
        return  # Its modes are not a helicopter's.
    elif not streams.phases:
        yield Objection("it never tells the flight mode", f"{remedy}, from before arming")
    elif not set(modes) & set(BY_STICKS):
        cause = f"it was flown only in {listed(modes)}, where the sticks do not fly the aircraft"
        yield Objection(cause, remedy)


def _to_rates(series: list[Series], phases: list[Phase], remedy: str) -> Iterator[Objection]:
    missing: dict[str, None] = {}  # In order, and each name once.
    slow = {}
    for one in series:
        parts = [one.within(phase.start_s, phase.end_s) for phase in phases]
        # A stream that is silent in those phases is judged by the whole log.
        parts = [part for part in parts if len(part.time_s) > 1] or [one]
        steps_s = np.concatenate([np.diff(part.time_s) for part in parts])
        if not len(steps_s):
            missing[one.name] = None
        elif too_slow(rate_hz := float(1 / np.median(steps_s))):
            slow[one.name] = f"{one.name} at {rate_hz:.2g} Hz"
    if missing:
        yield Objection(f"it holds no valid {listed([*missing], 'or')}", remedy)
    if slow:
        cause = f"it holds {listed([*slow.values()])}, where learning needs {SLOWEST_LOG_HZ} Hz"
        yield Objection(cause, remedy)

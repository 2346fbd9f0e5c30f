"""From a log's streams to unbroken 50 Hz stretches in which the sticks fly the aircraft."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from flightctl.arrays import Array, Mask
from flightctl.errors import InputError
from flightctl.link.ardupilot import STICK_MODES
from flightctl.logs.streams import Phase, Series, Streams
from flightctl.state import RATE_HZ, STEP_S

POSITION, ANGLES, VELOCITY, RATES, STICKS = (
    np.s_[0:3],
    np.s_[3:6],
    np.s_[6:9],
    np.s_[9:12],
    np.s_[12:16],
)
DOWN, COLLECTIVE = 2, 14

SHORTEST_STRETCH_S = 2.0
LONGEST_BRIDGE_S = 0.11  # A longer hole in any stream is a gap.
SLOWEST_HZ = 20
GROUND_CLEARANCE_M = 0.5
LONGEST_FLIGHT_S = 4 * 3600


@dataclass(frozen=True)
class Stretch:
    start_s: float
    rows: Array  # Every 20 ms: the 12 numbers of the state, then the four sticks.
    measured: Mask  # False where a dropped sample was bridged.


@dataclass(frozen=True)
class Flight:
    name: str
    sha256: str
    mode: str
    calibration: dict[str, float]
    stretches: list[Stretch]

    @property
    def duration_s(self) -> float:
        return sum(len(stretch.rows) for stretch in self.stretches) * STEP_S


def stretches_of(path: Path, streams: Streams) -> tuple[str, list[Stretch]]:
    """The flight mode, and all that was flown in it."""
    series = [one.cleaned() for one in streams.series]
    _check_streams(path, series)
    mode = _mode_flown(path, streams.phases)
    phases = [phase for phase in streams.phases if phase.flying and phase.mode == mode]
    if sum(phase.end_s - phase.start_s for phase in phases) > LONGEST_FLIGHT_S:
        cause = f"it holds over {LONGEST_FLIGHT_S // 3600} hours of flight"
        raise InputError(path, cause, "Give a shorter log: six minutes are enough")
    _check_rates(path, series, phases)
    stretches = [
        part
        for phase in phases
        for whole in _resampled(series, phase)
        for part in _split(whole, ~_near_ground(whole, streams.phases))
    ]
    if not stretches:
        cause = f"no {SHORTEST_STRETCH_S:g} s of its {mode} flight are airborne and free of gaps"
        raise InputError(path, cause, "Fly higher, and log over a link that loses less")
    return mode, stretches


def runs_of(mask: Mask) -> list[slice]:
    """The unbroken runs of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [slice(int(start), int(stop)) for start, stop in edges.reshape(-1, 2)]


def _check_streams(path: Path, series: list[Series]) -> None:
    if missing := sorted({one.name for one in series if len(one.time_s) < 2}):
        names = " or ".join(missing)
        raise InputError(path, f"it holds no {names}", f"Log {' and '.join(missing)} at 50 Hz")


def _mode_flown(path: Path, phases: list[Phase]) -> str:
    """The stick mode with the most flying time."""
    flown: Counter[str] = Counter()
    for phase in phases:
        flown[phase.mode] += phase.flying * round(1000 * (phase.end_s - phase.start_s))
    modes = [mode for mode, time_ms in flown.most_common() if time_ms]
    by_sticks = [mode.name for mode in STICK_MODES]
    remedy = f"Log a flight in {' or '.join(by_sticks)}"
    if not phases:
        raise InputError(path, "it never tells the flight mode", f"{remedy}, with heartbeats")
    if not modes:
        raise InputError(path, "the aircraft is never armed and airborne", remedy)
    for mode in modes:
        if mode in by_sticks:
            return mode
    cause = f"it was flown only in {', '.join(modes)}, where the sticks do not fly the aircraft"
    raise InputError(path, cause, remedy)


def _within(series: Series, phase: Phase) -> Series:
    start = np.searchsorted(series.time_s, phase.start_s, "left")
    stop = np.searchsorted(series.time_s, phase.end_s, "right")
    return Series(series.name, series.time_s[start:stop], series.values[start:stop])


def _check_rates(path: Path, series: list[Series], phases: list[Phase]) -> None:
    slow = {}
    for one in series:
        steps_s = np.concatenate([np.diff(_within(one, phase).time_s) for phase in phases])
        rate_hz = 1 / np.median(steps_s) if len(steps_s) else 0.0
        if rate_hz < 0.95 * SLOWEST_HZ:
            slow[one.name] = f"{one.name} at {rate_hz:.2g} Hz"
    if slow:
        cause = f"it holds {' and '.join(slow.values())}, and learning needs {SLOWEST_HZ} Hz"
        raise InputError(path, cause, f"Log {' and '.join(slow)} at 50 Hz")


def _resampled(series: list[Series], phase: Phase) -> Iterator[Stretch]:
    series = [_within(one, phase) for one in series]
    if any(len(one.time_s) < 2 for one in series):
        return
    series[1] = series[1]._replace(values=np.unwrap(series[1].values, axis=0))
    # The grid starts on a sample of the rates, the signal that interpolation would blur most.
    start_s, end_s = series[3].time_s[0], series[3].time_s[-1]
    grid_s = start_s + np.arange(round((end_s - start_s) * RATE_HZ) + 1) * STEP_S
    columns, covered, measured = [], np.ones(len(grid_s), bool), np.ones(len(grid_s), bool)
    for one in series:
        hole_s = _hole_s(one.time_s, grid_s)
        covered &= hole_s <= LONGEST_BRIDGE_S
        measured &= hole_s <= 1.5 * max(one.period_s, STEP_S)
        columns += [np.interp(grid_s, one.time_s, values) for values in one.values.T]
    yield from _split(Stretch(start_s, np.column_stack(columns), measured), covered)


def _hole_s(time_s: Array, grid_s: Array) -> Array:
    """The time between the samples on either side of each grid point; 0 where one is on it."""
    padded = np.concatenate([[-np.inf], time_s, [np.inf]])
    after = np.searchsorted(padded, grid_s)
    before_s, after_s = grid_s - padded[after - 1], padded[after] - grid_s
    return np.where(np.minimum(before_s, after_s) < 0.15 * STEP_S, 0.0, before_s + after_s)


def _split(stretch: Stretch, keep: Mask) -> list[Stretch]:
    return [
        Stretch(stretch.start_s + run.start * STEP_S, stretch.rows[run], stretch.measured[run])
        for run in runs_of(keep)
        if (run.stop - run.start) * STEP_S >= SHORTEST_STRETCH_S
    ]


def _near_ground(stretch: Stretch, phases: list[Phase]) -> Mask:
    """Each rest on the ground, with the take-off and landing that touch it.

    A landing detector is late, and some logs have none. A calm hover is as still as a rest, so a
    rest is known by its collective, which is far from the one that carries the aircraft.
    """
    rows = stretch.rows
    still: Mask = np.abs(rows[:, VELOCITY.start : RATES.stop]).max(axis=1) < 0.2
    if still.all():
        return still
    unloaded = np.abs(rows[:, COLLECTIVE] - np.median(rows[~still, COLLECTIVE])) > 0.2
    rests = [run.start for run in runs_of(still & unloaded) if run.stop - run.start >= RATE_HZ // 2]
    for row in 0, len(rows) - 1:
        time_s = stretch.start_s + row * STEP_S
        if any(not p.flying and p.start_s - 1.5 < time_s < p.end_s + 1.5 for p in phases):
            rests.append(row)
    near = np.zeros(len(rows), bool)
    for row in rests:
        if not near[row]:
            low = rows[:, DOWN] > rows[row, DOWN] - GROUND_CLEARANCE_M
            near[next(run for run in runs_of(low) if run.start <= row < run.stop)] = True
    return near

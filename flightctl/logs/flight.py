"""From a log's streams to unbroken 50 Hz stretches in which the sticks fly the aircraft."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from flightctl.arrays import Array, Mask
from flightctl.errors import InputError
from flightctl.logs.streams.common import Phase, Streams
from flightctl.logs.streams.resample import resampled
from flightctl.logs.streams.suitability import usable_phases
from flightctl.state import RATE_HZ, STEP_S

POSITION, ANGLES, VELOCITY, RATES = (slice(first, first + 3) for first in range(0, 12, 3))
STICKS = slice(12, 16)
DOWN, COLLECTIVE = 2, 14

SHORTEST_STRETCH_S = 2.0
FEWEST_SAMPLES = 25  # Of each stream in a phase. Fewer cannot fill a stretch.
GROUND_CLEARANCE_M = 0.5
LONGEST_FLIGHT_S = 2 * 3600


@dataclass(frozen=True)
class Stretch:
    start_s: float
    rows: Array  # Every 20 ms: the 12 numbers of the state, then the four sticks.
    measured: Mask  # False where a dropped sample or an outlier was bridged.

    def split(self, keep: Mask) -> list["Stretch"]:
        """The runs of these rows that are long enough."""
        return [
            Stretch(self.start_s + run.start * STEP_S, self.rows[run], self.measured[run])
            for run in spans_of(keep)
            if (run.stop - run.start) * STEP_S >= SHORTEST_STRETCH_S
        ]


@dataclass(frozen=True)
class Flight:
    name: str
    sha256: str
    mode: str
    calibration: dict[str, float]
    stretches: list[Stretch]
    autopilot: str = "ardupilot"  # Or "px4", whose sticks are another signal.

    @property
    def duration_s(self) -> float:
        return sum(len(stretch.rows) for stretch in self.stretches) * STEP_S


def stretches_of(path: Path, streams: Streams) -> tuple[str, list[Stretch]]:
    """The flight mode, and all that was flown in it."""
    if streams.refusal:
        raise streams.refusal
    series = [one.cleaned() for one in streams.series]
    phases = usable_phases(path, streams, series)
    if sum(phase.end_s - phase.start_s for phase in phases) > LONGEST_FLIGHT_S:
        cause = f"it holds over {LONGEST_FLIGHT_S // 3600} hours of flight"
        raise InputError(path, cause, "Give a shorter log: six minutes are enough")
    stretches = []
    for phase in phases:
        parts = [one.within(phase.start_s, phase.end_s) for one in series]
        if all(len(one.time_s) > FEWEST_SAMPLES for one in parts):
            start_s, rows, measured, unbroken = resampled(parts)
            whole = Stretch(start_s, rows, measured)
            stretches += whole.split(unbroken & ~_near_ground(whole, streams.phases))
    mode = phases[0].mode
    if not stretches:
        cause = (
            f"no {SHORTEST_STRETCH_S:g} s of its {mode} flight are in motion, clear of the ground, "
            "and free of gaps and estimator resets"
        )
        raise InputError(path, cause, "Fly the whole card, and log over a link that loses less")
    return mode, stretches


def spans_of(mask: Mask) -> list[slice]:
    """The unbroken runs of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [slice(int(start), int(stop)) for start, stop in edges.reshape(-1, 2)]


def _near_ground(stretch: Stretch, phases: list[Phase]) -> Mask:
    """Each rest on the ground, with the take-off and landing that touch it.

    A landing detector is late, and some logs have none. A calm hover is as still as a rest, so a
    rest is known by its collective, which is far from the one that carries the aircraft.
    """
    from scipy.ndimage import uniform_filter1d  # Slow to load, and only learning comes here.

    rows = stretch.rows
    # A turning rotor shakes the gyros on the ground too.
    motion = uniform_filter1d(rows[:, VELOCITY.start : RATES.stop], RATE_HZ // 2, axis=0)
    still: Mask = np.abs(motion).max(axis=1) < 0.2
    if still.all():
        return still
    unloaded = np.abs(rows[:, COLLECTIVE] - np.median(rows[~still, COLLECTIVE])) > 0.2
    rests = [
        run.start for run in spans_of(still & unloaded) if run.stop - run.start >= RATE_HZ // 2
    ]
    for row in 0, len(rows) - 1:
        time_s = stretch.start_s + row * STEP_S
        if any(not p.flying and p.start_s - 1.5 < time_s < p.end_s + 1.5 for p in phases):
            rests.append(row)
    near = np.zeros(len(rows), bool)
    for row in rests:
        if not near[row]:
            low = rows[:, DOWN] > rows[row, DOWN] - GROUND_CLEARANCE_M
            near[next(run for run in spans_of(low) if run.start <= row < run.stop)] = True
    return near

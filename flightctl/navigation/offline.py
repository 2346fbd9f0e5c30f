"""The filter over a whole log."""

from array import array
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from flightctl.arrays import Mask
from flightctl.errors import InputError
from flightctl.logs.flight import ANGLES, STICKS, Flight
from flightctl.logs.formats.tlog import REBOOT_GAP_S
from flightctl.logs.series import Series
from flightctl.navigation.channel import Tally
from flightctl.navigation.estimate import Health
from flightctl.navigation.inertial import Calibration, state_ahead
from flightctl.navigation.log_readings import Readings, read_readings
from flightctl.navigation.readings import Sample
from flightctl.navigation.smoother import Smoother
from flightctl.navigation.tracker import LONGEST_STEP_BACK_S, Tracker
from flightctl.paths.geodesy import Site
from flightctl.settings import Settings
from flightctl.state import LONGEST_BRIDGE_MS, STEP_S, row_of

LOG_THEM = "Give a log with RAW_IMU and GPS_RAW_INT, or the .bin or .ulg from the autopilot's card"


@dataclass(frozen=True)
class Estimated:
    states: Series  # The 12 numbers at each IMU sample.
    healths: list[Health]
    origin: Site
    origin_altitude_m: float
    calibration: Calibration  # At the end.
    tallies: dict[str, Tally]
    reboots: int

    @property
    def healthy(self) -> Mask:
        return np.array([health is Health.GOOD for health in self.healths])


def estimate_log(path: Path, settings: Settings, smooth: bool = False) -> Estimated:
    smoother, seen = Smoother(), Counter[str]()
    tracker = Tracker(settings.navigation, smoother.watch if smooth else None)
    flat, healths, leg = array("d"), [], None
    for reading in _onward(read_readings(path, settings), seen):
        if estimate := tracker.take(reading):
            flat.extend((reading.time_s, *row_of(estimate.state)))
            healths.append(estimate.health)
            leg = tracker.leg
    if not leg or not (origin := tracker.origin):
        raise InputError(path, _why_not(seen), LOG_THEM)
    rows = np.reshape(flat, (-1, 13))
    if smooth:
        # The last moments before the end, or before a gap, have nothing after them and stay.
        places = {time_s: i for i, time_s in enumerate(rows[:, 0].tolist())}
        for motion in smoother.backwards():
            if (place := places.pop(motion.time_s, None)) is not None:
                rows[place, 1:] = row_of(state_ahead(motion, settings.navigation.imu_delay_s))
    return Estimated(
        Series("the filter", rows[:, 0], rows[:, 1:]),
        healths,
        origin.site,
        origin.altitude_m,
        leg.kalman.calibration,
        tracker.tallies,
        seen["reboots"],
    )


def smoothed(path: Path, flight: Flight, settings: Settings) -> Flight:
    """The flight's own sticks, with the smoothed state in place of the autopilot's."""
    estimated, remedy = estimate_log(path, settings, smooth=True), "Leave out --smooth"
    if estimated.reboots:
        raise InputError(path, "the autopilot restarts within this log", remedy)
    states, time_s = estimated.states, estimated.states.time_s
    states.values[:, ANGLES] = np.unwrap(states.values[:, ANGLES], axis=0)
    # Each span between two samples, and the endless ones before the first and after the last.
    spans_s = np.diff(time_s, prepend=-np.inf, append=np.inf)
    usable = (spans_s <= LONGEST_BRIDGE_MS / 1000) & np.append(estimated.healthy, False)
    stretches = []
    for stretch in flight.stretches:
        grid_s = stretch.start_s + np.arange(len(stretch.rows)) * STEP_S
        rows = np.hstack([states.at(grid_s), stretch.rows[:, STICKS]])
        stretches += replace(stretch, rows=rows).split(usable[time_s.searchsorted(grid_s)])
    if not stretches:
        rate_hz = 1 / np.median(spans_s)
        cause = (
            f"the filter is never healthy for long in its flight, with the IMU at {rate_hz:.0f} Hz"
        )
        raise InputError(path, cause, f"{remedy}, or log the IMU at 50 Hz with GPS and a compass")
    return replace(flight, stretches=stretches)


def _onward(readings: Readings, seen: Counter[str]) -> Readings:
    """Counts them, and lets time run on after a gap where the autopilot's clock starts again."""
    shift_s, last_s = 0.0, -np.inf
    for reading in readings:
        is_sample = isinstance(reading, Sample)
        seen["samples" if is_sample else "fixes"] += reading.sound
        if is_sample:
            if reading.time_s < last_s - LONGEST_STEP_BACK_S:
                shift_s += last_s - reading.time_s + REBOOT_GAP_S
                seen["reboots"] += 1
            last_s = reading.time_s
        yield reading._replace(time_s=reading.time_s + shift_s) if shift_s else reading


def _why_not(seen: Counter[str]) -> str:
    if not seen["samples"]:
        return "it holds no raw IMU (RAW_IMU, SCALED_IMU, HIGHRES_IMU, IMU or sensor_combined)"
    if not seen["fixes"]:
        return "it holds an IMU, but no GPS with a 3D fix"
    counts = f"{seen['samples']} IMU samples and {seen['fixes']} GPS fixes"
    return f"its {counts} are too few or too far apart to align the filter"

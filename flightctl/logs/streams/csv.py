"""The streams of a CSV log, and the mistakes that people make in one."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from flightctl.arrays import Array
from flightctl.errors import InputError
from flightctl.logs.columns import COLUMNS, STATE
from flightctl.logs.formats.csv import NAME, CsvLog
from flightctl.logs.series import LATEST_S
from flightctl.logs.streams.common import (
    STICK_LIMIT,
    Objection,
    Phase,
    Streams,
    numbered,
    phases_of,
)
from flightctl.logs.streams.plausibility import REMEDY, doubts
from flightctl.settings import Settings
from flightctl.words import listed

SHORTEST_STEP_S, LONGEST_STEP_S = 1e-4, 0.5
FLYING = "1", "1.0", "1,0", "TRUE", "True", "true"
NAME_IT = "Add each, or give its name and unit under [csv.columns] in the --config file"


def csv_streams(log: CsvLog, settings: Settings) -> Streams:
    timed = np.abs(log[NAME]["time_s"]) < LATEST_S
    time_s = log[NAME]["time_s"][timed]
    series = [log.series(NAME, *keys).cleaned()._replace(name=n) for n, keys in STATE.items()]
    of_time = _absences(log) if "time_s" in log.missing else _time_doubts(log.lines[timed], time_s)
    doubt = next(chain(of_time, doubts(series)), None)
    # A review goes on regardless, since a slow log or a crash may look just as odd.
    log.warnings = [f"The log may be misread: {doubt.cause}. {doubt.remedy}."] if doubt else []
    objection = next(_absences(log), doubt)
    position, angles, velocity, rates, sticks = series
    valid = np.abs(sticks.values) <= STICK_LIMIT
    px4 = "px4" in log[NAME].get("autopilot", [settings.csv.autopilot])
    return Streams(
        position_ned_m=position,
        angles_rad=angles,
        velocity_ned_mps=velocity,
        rates_body_radps=rates,
        sticks=sticks._replace(values=np.where(valid, sticks.values, np.nan)),
        phases=_phases(log, time_s.round(6), settings),
        autopilot="px4" if px4 else "ardupilot",
        refusal=InputError(log.path, *objection) if objection else None,
    )


def _phases(log: CsvLog, timed_s: Array, settings: Settings) -> list[Phase]:
    table = log[NAME]
    if not len(timed_s):
        return []
    if "flight_mode" not in table:
        return [Phase(timed_s[0], timed_s[-1], settings.csv.mode.upper(), flying=True)]
    modes, names = numbered(table["time_s"], table["flight_mode"])
    flying = modes._replace(values=np.isin(table["flying"], FLYING)[:, None].astype(float))
    return [phase for phase in phases_of(modes, flying, names, timed_s[-1]) if phase.mode]


def _absences(log: CsvLog) -> Iterator[Objection]:
    if log.missing:
        yield Objection(f"it has no column {listed(log.missing, 'or')}", NAME_IT)
    elif log.counts[NAME]:
        empty = (name for name in COLUMNS if np.isnan(log[NAME][name]).all())
        yield from (Objection(f"its column {name} is empty", "Log it too") for name in empty)


def _time_doubts(lines: Array, time_s: Array) -> Iterator[Objection]:
    steps_s = np.diff(time_s)
    if not steps_s.any():
        cause = "it has no two rows with different times"
        yield Objection(cause, "Give the rows of a whole flight, and check time_s's unit")
    elif (steps_s < 0).any():
        cause = f"its time runs backwards at line {lines[1 + np.argmax(steps_s < 0)]:.0f}"
        yield Objection(cause, "Give one flight in each file, sorted by time")
    elif not SHORTEST_STEP_S < (step_s := np.median(steps_s[steps_s > 0])) < LONGEST_STEP_S:
        cause = f"its rows are {step_s:.3g} s apart, so time_s may not be in seconds"
        yield Objection(cause, f"{REMEDY}, or log at 50 Hz")
    elif np.mean(steps_s == 0) > 0.1:
        cause = f"its time stands still in {np.mean(steps_s == 0):.0%} of the rows"
        yield Objection(cause, "Save one row for each time, and time_s with more decimals")

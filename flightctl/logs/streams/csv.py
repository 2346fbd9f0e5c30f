"""The streams of a CSV log, and the mistakes that people make in one."""

from pathlib import Path

import numpy as np

from flightctl.arrays import Array
from flightctl.errors import InputError
from flightctl.logs.columns import COLUMNS, STATE
from flightctl.logs.formats.csv import NAME, CsvLog
from flightctl.logs.series import LATEST_S, Series
from flightctl.logs.streams.common import Phase, Streams, phases_of
from flightctl.logs.streams.plausibility import REMEDY, STICK_LIMIT, doubts
from flightctl.settings import Settings
from flightctl.words import listed

SHORTEST_STEP_S, LONGEST_STEP_S = 1e-4, 0.5
FLYING = "1", "1.0", "1,0", "TRUE", "True", "true"
NAME_IT = "Add each, or give its name and unit under [csv.columns] in the --config file"


def csv_streams(log: CsvLog, settings: Settings) -> Streams:
    time_s = log[NAME]["time_s"]
    series = [log.series(NAME, *keys).cleaned()._replace(name=n) for n, keys in STATE.items()]
    refusal = None
    try:
        _check(log, series)
    except InputError as error:
        refusal = error
    position, angles, velocity, rates, sticks = series
    valid = np.abs(sticks.values) <= STICK_LIMIT
    px4 = "px4" in log[NAME].get("autopilot", [settings.csv.autopilot])
    return Streams(
        position_ned_m=position,
        angles_rad=angles,
        velocity_ned_mps=velocity,
        rates_body_radps=rates,
        sticks=sticks._replace(values=np.where(valid, sticks.values, np.nan)),
        phases=_phases(log, time_s[np.abs(time_s) < LATEST_S].round(6), settings),
        autopilot="px4" if px4 else "ardupilot",
        refusal=refusal,
    )


def _phases(log: CsvLog, timed_s: Array, settings: Settings) -> list[Phase]:
    table = log[NAME]
    if not len(timed_s):
        return []
    if "flight_mode" not in table:
        return [Phase(timed_s[0], timed_s[-1], settings.csv.mode.upper(), flying=True)]
    names, numbers = np.unique(np.strings.upper(table["flight_mode"]), return_inverse=True)
    modes, flying = (
        Series(NAME, table["time_s"], values[:, None].astype(float))
        for values in (numbers, np.isin(table["flying"], FLYING))
    )
    return [p for p in phases_of(modes, flying, names.tolist().__getitem__, timed_s[-1]) if p.mode]


def _check(log: CsvLog, series: list[Series]) -> None:
    path, table = log.path, log[NAME]
    if log.missing:
        raise InputError(path, f"it has no column {listed(log.missing, 'or')}", NAME_IT)
    timed = np.abs(table["time_s"]) < LATEST_S
    _check_time(path, log.lines[timed], table["time_s"][timed])
    if empty := [name for name in COLUMNS if np.isnan(table[name]).all()]:
        raise InputError(path, f"its column {empty[0]} is empty", "Log it too")
    if all(len(one.time_s) > 1 for one in series) and (doubt := next(doubts(series), None)):
        raise InputError(path, *doubt)


def _check_time(path: Path, lines: Array, time_s: Array) -> None:
    steps_s = np.diff(time_s)
    if not steps_s.any():
        cause = "it has no two rows with different times"
        raise InputError(path, cause, "Give the rows of a whole flight, and check time_s's unit")
    if (steps_s < 0).any():
        cause = f"its time runs backwards at line {lines[1 + np.argmax(steps_s < 0)]:.0f}"
        raise InputError(path, cause, "Give one flight in each file, sorted by time")
    step_s = np.median(steps_s[steps_s > 0])
    if not SHORTEST_STEP_S < step_s < LONGEST_STEP_S:
        cause = f"its rows are {step_s:.3g} s apart, so time_s may not be in seconds"
        raise InputError(path, cause, f"{REMEDY}, or log at 50 Hz")
    if np.mean(steps_s == 0) > 0.1:
        cause = f"its time stands still in {np.mean(steps_s == 0):.0%} of the rows"
        raise InputError(path, cause, "Save one row for each time, and time_s with more decimals")

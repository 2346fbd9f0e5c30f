"""Reading CSV logs, whose columns the settings may rename and convert."""

from array import array
from pathlib import Path

import numpy as np

from flightctl.arrays import Array
from flightctl.errors import InputError
from flightctl.logs.columns import COLUMNS, UNITS, Unit
from flightctl.logs.plausibility import REMEDY, STICK_LIMIT, doubts
from flightctl.logs.streams import LATEST_S, Phase, Series, Streams
from flightctl.logs.table import read_table
from flightctl.settings import Column, Settings

GROUPS = {
    "position": np.s_[1:4],
    "attitude": np.s_[4:7],
    "velocity": np.s_[7:10],
    "body rates": np.s_[10:13],
    "sticks": np.s_[13:17],
}
SHORTEST_STEP_S, LONGEST_STEP_S = 1e-4, 0.5
MOST_ROWS = 1_000_000


def read_csv(path: Path, data: bytes, settings: Settings) -> Streams:
    lines, table = _converted(path, data, settings.csv.columns)
    timed = np.abs(table[:, 0]) < LATEST_S
    _check_time(path, lines[timed], table[timed, 0])
    if (empty := np.isnan(table).all(axis=0)).any():
        raise InputError(path, f"its column {COLUMNS[empty.argmax()]} is empty", "Log it too")
    series = [
        Series(name, table[:, 0], table[:, group]).cleaned() for name, group in GROUPS.items()
    ]
    if all(len(one.time_s) > 1 for one in series) and (doubt := next(doubts(series), None)):
        raise InputError(path, *doubt)
    position, angles, velocity, rates, sticks = series
    valid = np.abs(sticks.values) <= STICK_LIMIT
    start_s, end_s = table[timed, 0][[0, -1]].round(6)
    return Streams(
        position_ned_m=position,
        angles_rad=angles,
        velocity_ned_mps=velocity,
        rates_body_radps=rates,
        sticks=sticks._replace(values=np.where(valid, sticks.values, np.nan)),
        phases=[Phase(start_s, end_s, settings.csv.mode.upper(), flying=True)],
        autopilot=settings.csv.autopilot,
    )


def _converted(path: Path, data: bytes, mapping: dict[str, Column]) -> tuple[Array, Array]:
    """The line number of each row, and the rows in our columns and units."""
    if max(data.count(b"\n"), data.count(b"\r")) > MOST_ROWS:
        raise InputError(path, f"it has over {MOST_ROWS:,} lines", "Give a shorter log")
    columns = {key: mapping.get(key, Column()) for key in COLUMNS}
    cells = array("d")
    for line, numbers in read_table(path, data, [c.name or key for key, c in columns.items()]):
        cells.extend([line, *numbers])
    rows = np.frombuffer(cells).reshape(-1, 1 + len(COLUMNS))
    for values, (key, column) in zip(rows.T[1:], columns.items(), strict=True):
        size, zero = UNITS[key].get(column.unit, Unit(1))
        with np.errstate(over="ignore"):  # An absurd value is dropped later.
            values[:] = (values - zero) * size * column.scale + column.offset
    return rows[:, 0], rows[:, 1:]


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

"""The plots against time, by section. One that a log has nothing for is left out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from flightctl.arrays import Array, Indices
from flightctl.link.framer import V2
from flightctl.logs.formats.tlog import Tlog
from flightctl.logs.overview import Overview
from flightctl.logs.series import Series, wrapped_rad
from flightctl.logs.streams.common import sticks_of
from flightctl.report.stages import saturated
from flightctl.state import CONTROLS

DEGREES = 180 / np.pi
NEU, UP = ("north", "east", "up"), (1, 1, -1)
HEALTH, LINK = "Estimator and power", "Link and loop"
RATES = "roll rate", "pitch rate", "yaw rate"


class Panel(NamedTuple):
    section: str
    title: str  # With the unit.
    names: tuple[str, ...]
    series: Series | None
    beside: tuple[str, Series] | None = None  # What it should have been, drawn dotted.


def panels_of(overview: Overview, forecast: Series | None) -> Iterator[Panel]:
    """One at a time, since each holds copies of long series."""
    made = _errors, _motion, _controls, _health, _link, lambda one: _model(one, forecast)
    panels = (panel for make in made for panel in make(overview))
    return (panel for panel in panels if panel.series and len(panel.series.time_s))


def _model(overview: Overview, forecast: Series | None) -> Iterator[Panel]:
    if not forecast:
        return
    for title, names, group, columns, scale in (
        ("Body rates, flown and forecast (°/s)", RATES, "body rates", (3, 4, 5), DEGREES),
        ("Velocity, flown and forecast (m/s)", NEU, "velocity", (0, 1, 2), UP),
    ):
        flown, expected = _of(overview, group, scale), forecast.columns(*columns).scaled(scale)
        yield Panel("Model", title, names, flown, ("forecast", expected))


def _of(overview: Overview, group: str, scale: float | tuple[int, ...] = 1.0) -> Series | None:
    series = overview.groups.get(group)
    return series and series.scaled(scale)


def _errors(overview: Overview) -> Iterator[Panel]:
    if not (table := overview.log.get("guidance")):
        return

    def series(*columns: Array) -> Series:
        return Series("guidance", table["time_s"], np.column_stack(columns)).cleaned()

    north, east, down = (table[f"{a}_m"] - table[f"path_{a}_m"] for a in ("north", "east", "down"))
    errors = series(north, east, -down, table["error_m"])
    yield Panel("Errors", "From the ideal path (m)", (*NEU, "distance"), errors)
    astray = series(DEGREES * wrapped_rad(table["yaw_rad"] - table["setpoint_yaw_rad"]))
    yield Panel("Errors", "From the setpoint's heading (°)", ("heading",), astray)


def _motion(overview: Overview) -> Iterator[Panel]:
    beside = None
    if setpoint := _of(overview, "setpoint", (*UP, 1)):
        beside = "setpoint", setpoint.columns(0, 1, 2)
    yield Panel("Motion", "Position (m)", NEU, _of(overview, "position", UP), beside)
    yield Panel("Motion", "Velocity (m/s)", NEU, _of(overview, "velocity", UP))
    if angles := _of(overview, "attitude", DEGREES):
        yield Panel("Motion", "Tilt (°)", ("roll", "pitch"), angles.columns(0, 1))
        turned = angles._replace(values=np.unwrap(angles.values[:, 2:], period=360, axis=0))
        yield Panel("Motion", "Heading, counting every turn (°)", ("heading",), turned)
    yield Panel("Motion", "Body rates (°/s)", RATES, _of(overview, "body rates", DEGREES))


def _controls(overview: Overview) -> Iterator[Panel]:
    sticks, commands, beside = _of(overview, "sticks"), _of(overview, "commands"), None
    if commands:
        asked = sticks_of(commands)
        sticks, beside = sticks or asked, ("commanded", asked)
    yield Panel("Controls", "Sticks in force (-1 to 1)", CONTROLS, sticks, beside)
    if commands:
        ends = commands._replace(values=saturated(commands.values).astype(float))
        if ends.values.any():
            yield Panel("Controls", "Commanded to the end of its travel", CONTROLS, ends)


def _health(overview: Overview) -> Iterator[Panel]:
    for title, names, group in (
        (
            "Innovation test ratios (a sensor is rejected above 1)",
            ("velocity", "position", "height", "compass"),
            "estimator status",
        ),
        ("GPS", ("fix type", "satellites"), "GPS status"),
        ("Vibration (m/s²)", ("forward", "right", "down"), "vibration"),
        ("Battery (V)", ("voltage",), "battery"),
        ("The autopilot's own supply (V)", ("voltage",), "board voltage"),
    ):
        yield Panel(HEALTH, title, names, _of(overview, group))


def _link(overview: Overview) -> Iterator[Panel]:
    log = overview.log
    if attitude := overview.groups.get("attitude"):
        yield Panel(LINK, "Time between states (ms)", ("interval",), _intervals_ms(attitude))
    if isinstance(log, Tlog) and len(rows := log.rows(*(one for one in log if "@" not in one))) > 1:
        rates = _frames_each_second(log, rows).within(*overview.span_s)
        yield Panel(LINK, "The autopilot's messages each second", ("logged", "missing"), rates)
    calls = log.series("calls", "busy_s").cleaned()
    if calls.values.any():
        yield Panel(LINK, "From a state's arrival to the answer (ms)", ("busy",), calls.scaled(1e3))
    title = "Time between calls of the flight core (ms)"
    yield Panel(LINK, title, ("interval",), _intervals_ms(calls))


def _intervals_ms(series: Series) -> Series:
    return Series(series.name, series.time_s[1:], 1000 * np.diff(series.time_s).round(5)[:, None])


def _frames_each_second(log: Tlog, rows: Indices) -> Series:
    """Those that were logged, and those that their sequence numbers skip."""
    starts, octets = log.index["start"][rows], np.frombuffer(log.data, np.uint8)
    skipped = np.diff(octets[starts + np.where(octets[starts] == V2, 4, 2)]) - np.uint8(1)
    skipped[skipped > 128] = 0  # Repeated or out of order.
    seconds = np.floor(log.time_s[rows[1:]])
    firsts = np.flatnonzero(np.append(True, seconds[1:] > seconds[:-1]))
    counts = np.diff(firsts, append=len(seconds)), np.add.reduceat(skipped, firsts, dtype=float)
    return Series("frames", seconds[firsts], np.column_stack(counts)).cleaned()

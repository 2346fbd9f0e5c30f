"""What flightctl flew: its engagements, each as hovers and figures, and why each one ended."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from flightctl.arrays import Array, Mask
from flightctl.control.controller import END_OF_TRAVEL
from flightctl.control.guidance import POSITION
from flightctl.link.pulses import CENTRE_US, UNIT_US
from flightctl.logs import columns
from flightctl.logs.formats.log import Table
from flightctl.logs.overview import Overview
from flightctl.logs.series import Span, rms, rows_within, turned_ned, wrapped_rad
from flightctl.logs.texts import Text
from flightctl.paths.maneuver import FIGURES, choose, maneuver_of
from flightctl.paths.plan import Plan
from flightctl.runtime.setup import MENU, Setup
from flightctl.safety.events import Event

SETTLE_S = 10.0  # After an engagement, as the bench allows.
SETTLING, HOVER = "settling", "hover"
SHORTEST_S = 4.0  # A shorter hover is only the pause between two figures.
IDEAL_POINTS = 600
PASSING = {event.name for event in Event if not event.ends_flight}


class Stage(NamedTuple):
    name: str
    start_s: float
    end_s: float
    finished: bool  # False for a figure that was broken off.
    error_m: float  # RMS, from the ideal path, by the estimate that was flown on.
    worst_error_m: float
    heading_error_deg: float
    saturated: float  # The share of commands with a control at the end of its travel.
    ideal_ned_m: Array


class Engagement(NamedTuple):
    start_s: float
    end_s: float
    causes: list[Text] | None  # None if the log ends first.
    warnings: list[Text]  # Those that did not end it.
    stages: list[Stage]


def engagements_of(overview: Overview) -> list[Engagement]:
    guidance, found = overview.log.get("guidance", {}), []
    ours = [text for text in overview.texts if text.source == "flightctl"]
    times_s = np.array([text.time_s for text in ours])
    for start_s, end_s in overview.engagements_s:
        within = ours[rows_within(times_s, start_s, end_s)]
        names = [text.name if text.time_s == end_s else "" for text in within]
        released = Event.RELEASED.name in names
        before = within[: names.index(Event.RELEASED.name)] if released else within
        warnings = [text for text in before if text.warns]
        causes = [text for text in warnings if text.time_s == end_s and text.name not in PASSING]
        warnings = [text for text in warnings if text not in causes]
        stages = [*_stages(overview, guidance, within, (start_s, end_s))] if guidance else []
        ended = released or end_s < overview.span_s[1]
        found.append(Engagement(start_s, end_s, causes if ended else None, warnings, stages))
    return found


def _stages(overview: Overview, guidance: Table, told: list[Text], span_s: Span) -> Iterator[Stage]:
    engaged_s, end_s = span_s
    started, done = Event.FIGURE_STARTED.name, Event.FIGURE_DONE.name
    marks = [(text.time_s, text.name) for text in told if text.name in (started, done)]
    settled_s = engaged_s + SETTLE_S
    if settled_s + SHORTEST_S < (marks[0][0] if marks else end_s):
        marks.insert(0, (settled_s, HOVER))
    marks = [(engaged_s, SETTLING), *marks, (end_s + 1e-6, "")]
    for (start_s, kind), (stop_s, after) in pairwise(marks):
        rows = slice(*guidance["time_s"].searchsorted([start_s, stop_s]))
        part = {name: column[rows] for name, column in guidance.items()}
        if not len(part["time_s"]) or (kind == done and stop_s - start_s < SHORTEST_S):
            continue
        name = SETTLING if kind == SETTLING else HOVER
        ideal = _places(part, "path")[:1]
        if kind == started:
            name, plan = _figure(overview.setup, part["maneuver"][0])
            ideal = _laid_out(plan, part)
        astray_rad = wrapped_rad(part["yaw_rad"] - part["setpoint_yaw_rad"])
        commands = overview.groups.get("commands")
        pulses_us = commands.within(start_s, stop_s).values if commands else np.empty((0, 4))
        yield Stage(
            name,
            start_s,
            stop_s,
            kind != started or after == done,
            float(rms(part["error_m"])),
            float(part["error_m"].max()),
            float(np.degrees(rms(astray_rad))),
            float(saturated(pulses_us).any(axis=1).sum() / max(len(pulses_us), 1)),
            ideal,
        )


def saturated(pulses_us: Array) -> Mask:
    return np.abs(pulses_us - CENTRE_US) >= END_OF_TRAVEL * UNIT_US


def _figure(setup: Setup | None, number: int) -> tuple[str, Plan | None]:
    """By its place in the MENU."""
    if 0 <= number < len(MENU) and (name := MENU[number]) != "given":
        return name, setup.figures.get(name) if setup else None
    if not setup:
        return "path", None
    named = (one for one in FIGURES if setup.plan in (setup.figures.get(one), choose(one).plan))
    return next(named, "path"), setup.plan


def _laid_out(plan: Plan | None, part: Table) -> Array:
    """The whole figure, even if it was broken off."""
    if not plan:
        flown = _places(part, "path")
        return flown[:: len(flown) // IDEAL_POINTS + 1]
    rows = maneuver_of(plan).rows
    places_m = np.array([row[POSITION] for row in rows[:: len(rows) // IDEAL_POINTS + 1]])
    return turned_ned(places_m.T, part["bearing_rad"][0]).T + _places(part, "origin")[:1]


def _places(part: Table, name: str) -> Array:
    return np.column_stack([part[f"{name}_{axis}"] for axis in columns.POSITION])

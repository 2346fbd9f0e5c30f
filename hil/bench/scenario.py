"""Scenario files: an aircraft, its weather, what it flies, and what is expected of the runtime."""

import os
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from flightctl.errors import InputError
from flightctl.tables import Table, read_toml
from hil.aircraft.card import USUAL_S
from hil.aircraft.noise import LIGHT_GUSTS, Weather
from hil.aircraft.r50 import REFERENCE, Variant
from hil.bench.trial import HOVER_S

SHIPPED = Path(__file__).with_name("scenarios")
Seconds = Annotated[float, msgspec.Meta(ge=1, le=3600)]
Limit = Annotated[float, msgspec.Meta(gt=0, le=10_000)]
Name = Literal["hover", "triangle", "nose-in-circle", "rectangle"]


class PilotedLog(Table, frozen=True):
    """The flight that a policy is learned from, where none is given."""

    seconds: Seconds = USUAL_S
    weather: Weather = LIGHT_GUSTS


class Check(Table, frozen=True):
    """Each manoeuvre is flown in this weather, and is judged by its mean over the seeds."""

    weather: Weather = LIGHT_GUSTS
    max_error_m: Limit = 0.1
    max_heading_deg: Limit = 180.0
    max_duration_s: Limit = 50.0  # Of a figure, in its slowest flight.


class Scenario(Table, frozen=True):
    aircraft: Variant | Literal["ah1s"] = REFERENCE
    log: PilotedLog = PilotedLog()
    maneuvers: Annotated[tuple[Name, ...], msgspec.Meta(min_length=1)] = (
        "hover",
        "triangle",
        "nose-in-circle",
        "rectangle",
    )
    size: Annotated[float, msgspec.Meta(ge=0.1, le=20)] = 1.0
    hover_s: Seconds = HOVER_S
    seeds: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 5
    check: Annotated[tuple[Check, ...], msgspec.Meta(min_length=1)] = (Check(),)


def read_scenario(name: str) -> Scenario:
    """A TOML file, or the name of a shipped one."""
    paths = {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}
    if name not in paths and not os.path.exists(name):
        raise InputError(
            name, "no such scenario", f"Give a TOML file, or one of {', '.join(paths)}"
        )
    return read_toml(paths.get(name, Path(name)), Scenario, "scenario")


def suite() -> dict[str, Scenario]:
    """The shipped scenarios of the R-50, which need nothing else installed."""
    scenarios = {path.stem: read_scenario(path.stem) for path in sorted(SHIPPED.glob("*.toml"))}
    return {name: one for name, one in scenarios.items() if isinstance(one.aircraft, Variant)}

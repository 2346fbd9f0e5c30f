"""Scenario files: an aircraft, its weather, and what is expected of the runtime."""

from pathlib import Path
from typing import Annotated

import msgspec

from flightctl.errors import InputError
from flightctl.settings import Table, read_toml
from hil.aircraft.card import USUAL_S
from hil.aircraft.noise import LIGHT_GUSTS, Weather
from hil.aircraft.r50 import Variant
from hil.bench.trial import HOVER_S

SHIPPED = Path(__file__).with_name("scenarios")
Seconds = Annotated[float, msgspec.Meta(ge=1, le=3600)]


class PilotedLog(Table, frozen=True):
    """The flight that a policy is learned from, where none is given."""

    seconds: Seconds = USUAL_S
    weather: Weather = LIGHT_GUSTS


class Scenario(Table, frozen=True):
    aircraft: Variant = Variant()
    weather: Weather = LIGHT_GUSTS
    log: PilotedLog = PilotedLog()
    hover_s: Seconds = HOVER_S
    seeds: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 5
    max_error_m: Annotated[float, msgspec.Meta(gt=0, le=100)] = 0.1


def read_scenario(name: str) -> Scenario:
    """A TOML file, or the name of a shipped one."""
    paths = {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}
    if name not in paths and not Path(name).exists():
        raise InputError(
            name, "no such scenario", f"Give a TOML file, or one of {', '.join(paths)}"
        )
    return read_toml(paths.get(name, Path(name)), Scenario, "scenario")


def shipped(any_aircraft: bool) -> dict[str, Scenario]:
    """The shipped scenarios, or those that are not about one R-50 variant or one log."""
    scenarios = {path.stem: read_scenario(path.stem) for path in sorted(SHIPPED.glob("*.toml"))}
    return {
        name: scenario
        for name, scenario in scenarios.items()
        if not any_aircraft or (scenario.aircraft, scenario.log) == (Variant(), PilotedLog())
    }

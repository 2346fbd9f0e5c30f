"""Monte Carlo: scenarios in other weather, at other moments, and two faults at once."""

from collections.abc import Mapping
from random import Random

from msgspec.structs import replace

from hil.aircraft.noise import WINDY, Weather
from hil.bench.expect import Expect
from hil.bench.scenario import Check, Scenario
from hil.bench.script import Change

LATEST_S = 3.0
SECOND_FAULTS = 0.5  # The share of flights that get one.
APART_S = 1.0


def drawn(scenarios: Mapping[str, Scenario], seed: int) -> tuple[str, Scenario]:
    """One flight, which depends on nothing but the scenarios and its seed."""
    random = Random(seed)
    name = random.choice(sorted(scenarios))
    scenario, later_s = scenarios[name], random.uniform(0, LATEST_S)
    weather = Weather(
        *(round(random.uniform(0, most), 1) for most in (WINDY.wind_mps, WINDY.gusts_mps))
    )
    # The limits of a scenario's roughest check hold in any weather up to it.
    check: Check = max(scenario.check, key=lambda one: one.weather.wind_mps)
    from_s = scenario.expect.from_s
    scenario = replace(
        scenario,
        maneuvers=(random.choice(scenario.maneuvers),),
        seeds=1,
        check=(replace(check, weather=weather),),
        at=tuple(_moved(change, later_s) for change in scenario.at),
        seconds=scenario.seconds and scenario.seconds + later_s,
        expect=replace(scenario.expect, from_s=from_s and round(50 * (from_s + later_s)) / 50),
    )
    others = [other for other in sorted(scenarios) if other != name and scenarios[other].fault_s]
    if not (scenario.seconds and others and random.random() < SECOND_FAULTS):
        return name, scenario
    other = random.choice(others)
    by_s = later_s + random.uniform(0, APART_S)
    more = tuple(_moved(one, by_s) for one in scenarios[other].at if (one.time_s or 0) > 0)
    seconds = max(
        scenario.seconds, by_s + (scenarios[other].seconds or scenarios[other].fault_s + 5)
    )
    both = replace(scenario, at=scenario.at + more, seconds=seconds, expect=Expect(rules_only=True))
    return f"{name}+{other}", both


def _moved(change: Change, by_s: float) -> Change:
    """What leads up to the move of the switch stays where it is."""
    if change.time_s is None or change.time_s <= 0:
        return change
    return replace(change, time_s=round(50 * (change.time_s + by_s)) / 50)

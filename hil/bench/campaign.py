"""Monte Carlo: scenarios in other weather, at other moments, and two faults at once."""

from collections.abc import Mapping
from random import Random

from msgspec.structs import replace

from flightctl.state import RATE_HZ
from hil.aircraft.noise import WINDY, Weather
from hil.bench.expect import Expect
from hil.bench.scenario import Scenario
from hil.bench.script import Change, Script

LATEST_S = 3.0
SECOND_FAULTS = 0.5  # The share of flights that get one.
APART_S, AFTER_S = 1.0, 4.0
SCATTER = 2.0


def drawn(scenarios: Mapping[str, Scenario], seed: int) -> tuple[str, Scenario]:
    """One flight, which depends on nothing but the scenarios and its seed."""
    random, names = Random(seed), sorted(scenarios)
    name, later_s = random.choice(names), _steps_s(random, LATEST_S)
    scenario = scenarios[name]
    wind_mps, gusts_mps = random.uniform(0, WINDY.wind_mps), random.uniform(0, WINDY.gusts_mps)
    weather = Weather(round(wind_mps, 1), round(gusts_mps, 1))
    # One flight is no mean of several, and its weather may be rougher than the scenario's.
    roughest = max(scenario.check, key=lambda check: check.weather.wind_mps)
    check = replace(roughest, weather=weather, max_error_m=SCATTER * roughest.max_error_m)
    from_s = scenario.expect.from_s
    scenario = replace(
        scenario,
        maneuvers=(random.choice(scenario.maneuvers),),
        seeds=1,
        check=(check,),
        at=tuple(_moved(change, later_s) for change in scenario.at),
        seconds=scenario.seconds and scenario.seconds + later_s,
        expect=replace(scenario.expect, from_s=from_s and from_s + later_s),
    )
    others = [one for one in names if one != name and _faults(scenarios[one])]
    if not (scenario.seconds and others and random.random() < SECOND_FAULTS):
        return name, scenario
    other, by_s = random.choice(others), later_s + _steps_s(random, APART_S)
    more = tuple(_moved(change, by_s) for change in _faults(scenarios[other]))
    seconds = max(scenario.seconds, AFTER_S + Script(more).last_change_s)
    both = replace(scenario, at=scenario.at + more, seconds=seconds, expect=Expect(rules_only=True))
    return f"{name}+{other}", both


def _steps_s(random: Random, most_s: float) -> float:
    return random.randrange(round(most_s * RATE_HZ)) / RATE_HZ


def _faults(scenario: Scenario) -> list[Change]:
    """Those in flight. What leads up to the move of the switch stays where it is."""
    return [change for change in scenario.at if (change.time_s or 0) > 0]


def _moved(change: Change, by_s: float) -> Change:
    time_s = change.time_s or 0
    return replace(change, time_s=time_s + by_s) if time_s > 0 else change

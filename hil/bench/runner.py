"""From scenarios to flights, and from flights to verdicts."""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from flightctl.control.policy import Policy
from flightctl.errors import InputError
from hil.aircraft.hangar import Hangar, hangar_of
from hil.aircraft.r50 import REFERENCE
from hil.bench.flown import Flown, fly_and_judge
from hil.bench.outcome import Outcome, judged
from hil.bench.piloted import model_by_flying
from hil.bench.scenario import Check, Scenario
from hil.bench.setups import refusal_of, setup_of
from hil.bench.sortie import Clock, Sortie
from hil.bench.world import World

LOCKSTEP = Clock()
Map = Callable[[Callable[[Sortie], Flown], Iterable[Sortie]], Iterable[Flown]]


class Case(NamedTuple):
    """One row of the table: a manoeuvre in one weather, on each seed."""

    outcome: Outcome  # As far as it is known on the ground.
    check: Check
    sorties: list[Sortie]


class Bench:
    """What is under test, and where."""

    def __init__(
        self,
        aircraft: Hangar | None = None,
        policy: Policy | None = None,
        clock: Clock = LOCKSTEP,
        logs: Path | None = None,
    ) -> None:
        """By default a scenario's own aircraft flies, with a policy learned from it once."""
        self._aircraft, self._policy, self._clock, self._logs = aircraft, policy, clock, logs
        self._hangars: dict[object, Hangar] = {}
        self._policies: dict[object, Policy] = {}

    def cases(self, name: str, scenario: Scenario, first_seed: int = 0) -> Iterator[Case]:
        if self._aircraft and scenario.aircraft != REFERENCE:
            remedy = "Run it without --model and --aircraft"
            raise InputError(name, "it names an aircraft of its own", remedy)
        for check, maneuver in itertools.product(scenario.check, scenario.maneuvers):
            outcome = Outcome(name, maneuver, check.weather.wind_mps, [])
            if reason := self._clock.cannot_fly(scenario):
                yield Case(outcome._replace(skipped=reason), check, [])
                continue
            hangar = self._aircraft or self._hangar_for(scenario)
            policy = self._policy or self._policy_for(scenario, hangar)
            setup = setup_of(name, scenario, maneuver, policy)
            if refused := refusal_of(outcome, scenario, setup):
                yield Case(refused, check, [])
                continue
            sorties, clock, calibration = [], self._clock, policy.origin.calibration
            for seed in range(first_seed, first_seed + scenario.seed_count):
                world = functools.partial(World, hangar, check.weather, seed, calibration)
                log = self._logs / _log_name(outcome, seed) if self._logs else None
                first = seed == first_seed
                sorties.append(Sortie(scenario, maneuver, seed, world, setup, clock, log, first))
            limits = check.for_other_aircraft(policy.qualification) if self._aircraft else check
            yield Case(outcome, limits, sorties)

    def _hangar_for(self, scenario: Scenario) -> Hangar:
        if scenario.aircraft not in self._hangars:
            self._hangars[scenario.aircraft] = hangar_of(scenario.aircraft)
        return self._hangars[scenario.aircraft]

    def _policy_for(self, scenario: Scenario, hangar: Hangar) -> Policy:
        from hil.search.train import train  # numba is slow to load, and a given policy needs none.

        if (key := (scenario.aircraft, scenario.log)) not in self._policies:
            self._policies[key] = train(model_by_flying(hangar, scenario.log))
        return self._policies[key]


def _log_name(outcome: Outcome, seed: int) -> str:
    name = f"{Path(outcome.scenario).stem[:80]}-{outcome.maneuver}-wind{outcome.wind_mps:g}"
    # One that began with a dash would pass for an option.
    return re.sub(r"[^\w.-]+", "-", f"{name}-seed{seed}.tlog").lstrip("-")


def run(cases: Iterable[Case], each: Map = map) -> Iterator[Outcome]:
    """`each` is the `map` of a pool of processes, or of a cluster."""
    cases = list(cases)
    flights = iter(each(fly_and_judge, [sortie for case in cases for sortie in case.sorties]))
    for outcome, check, sorties in cases:
        flown = list(itertools.islice(flights, len(sorties)))
        yield judged(outcome, check, flown) if flown else outcome

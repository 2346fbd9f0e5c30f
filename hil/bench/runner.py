"""From scenarios to flights, and from flights to verdicts."""

import functools
import itertools
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from flightctl.control.policy import Policy
from flightctl.errors import InputError
from flightctl.logs.read import flight_in
from flightctl.model.file import Model
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.setup import Setup
from flightctl.settings import Settings
from hil.aircraft.feel import Feel, feel_of
from hil.aircraft.hangar import Hangar, hangar_of
from hil.aircraft.noise import Weather
from hil.aircraft.r50 import REFERENCE
from hil.bench.flown import Flown, fly_and_judge
from hil.bench.lockstep import lockstep
from hil.bench.outcome import Outcome, judged
from hil.bench.piloted import piloted_log
from hil.bench.scenario import Check, PilotedLog, Scenario
from hil.bench.setups import refusal_of, setup_of
from hil.bench.sortie import Clock, Sortie
from hil.bench.trial import HOVER_S, Trial
from hil.bench.world import World

LOG_SEED = 1000  # Never one of a trial's, so that a policy meets new gusts.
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
        calibration: Mapping[str, float] | None = None,
        clock: Clock | None = None,
        logs: Path | None = None,
    ) -> None:
        """By default a scenario's own aircraft flies, with a policy learned from it once."""
        self._aircraft, self._policy, self._calibration = aircraft, policy, calibration
        self._clock, self._logs = clock or Clock(), logs
        self._hangars: dict[object, tuple[Hangar, Feel]] = {}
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
            hangar, feel, policy = self._equipment(scenario)
            setup = setup_of(name, scenario, maneuver, policy)
            if refused := refusal_of(outcome, scenario, setup):
                yield Case(refused, check, [])
                continue
            known = policy.origin.calibration if self._calibration is None else self._calibration
            sorties = []
            for seed in range(first_seed, first_seed + scenario.seed_count):
                world = functools.partial(World, hangar, check.weather, seed, known, feel)
                log = self._logs / _log_name(outcome, seed) if self._logs else None
                sortie = Sortie(scenario, maneuver, seed, world, setup, self._clock, log)
                sorties.append(sortie._replace(always_log=seed == first_seed))
            limits = check.for_other_aircraft(policy.qualification) if self._aircraft else check
            yield Case(outcome, limits, sorties)

    def _equipment(self, scenario: Scenario) -> tuple[Hangar, Feel, Policy]:
        kind = scenario.aircraft
        if kind not in self._hangars:
            made = self._aircraft or hangar_of(kind)
            self._hangars[kind] = made, feel_of(lambda: made(None))
        hangar, feel = self._hangars[kind]
        if (key := (kind, scenario.log)) not in self._policies:
            self._policies[key] = self._policy or learn_by_flying(hangar, scenario.log)
        return hangar, feel, self._policies[key]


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


def fly(
    hangar: Hangar, setup: Setup, weather: Weather, seed: int, hover_s: float = HOVER_S
) -> Trial:
    trial = Trial(World(hangar, weather, seed), setup.plan, hover_s)
    deque(lockstep(trial, Endpoint(setup)), maxlen=0)
    return trial


def model_by_flying(hangar: Hangar, log: PilotedLog) -> Model:
    """The model knows the aircraft from the bytes of the scripted pilot's log alone."""
    from hil.identify.model import identify  # numba is slow to load, and a given policy needs none.

    data = piloted_log(hangar, log.weather, log.seconds, LOG_SEED)
    return identify([flight_in(data, Path("piloted.tlog"), Settings())]).model


def learn_by_flying(hangar: Hangar, log: PilotedLog) -> Policy:
    from hil.search.train import train

    return train(model_by_flying(hangar, log))

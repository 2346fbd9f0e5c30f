"""Runs scenarios in lockstep."""

import functools
import statistics
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from flightctl.control.policy import Policy
from flightctl.errors import InputError
from flightctl.logs.read import flight_in
from flightctl.model.file import Model
from flightctl.runtime.endpoint import Endpoint
from flightctl.settings import Settings
from hil.aircraft.r50 import Variant
from hil.bench.clocks import lockstep
from hil.bench.piloted import piloted_log
from hil.bench.scenario import PilotedLog, Scenario
from hil.bench.trial import Result, Trial
from hil.bench.world import World, hangar_of

LOG_SEED = 1000  # Never one of a trial's, so that a policy meets new gusts.


class Outcome(NamedTuple):
    name: str
    passed: bool
    held: bool
    error_m: float | None  # The mean over the seeds.
    max_error_m: float


def run_scenarios(
    scenarios: Mapping[str, Scenario], model: Model | None, policy: Policy | None
) -> Iterator[Outcome]:
    for name, scenario in scenarios.items():
        if model and scenario.aircraft != Variant():
            raise InputError(name, "it names an R-50 variant", "Run it without --model")

    @functools.cache
    def learned(variant: Variant, log: PilotedLog) -> Policy:
        return learn_by_flying(model or variant, log)

    for name, scenario in scenarios.items():
        flown = policy or learned(scenario.aircraft, scenario.log)
        aircraft = model or scenario.aircraft
        results = [fly(aircraft, flown, scenario, seed) for seed in range(scenario.seeds)]
        errors_m = [result.rms_m for result in results if result.rms_m is not None]
        error_m = statistics.mean(errors_m) if errors_m else None
        held = all(result.held for result in results)
        passed = held and error_m is not None and error_m <= scenario.max_error_m
        yield Outcome(name, passed, held, error_m, scenario.max_error_m)


def fly(aircraft: Model | Variant, policy: Policy, scenario: Scenario, seed: int) -> Result:
    trial = Trial(World(hangar_of(aircraft), scenario.weather, seed), scenario.hover_s)
    deque(lockstep(trial, Endpoint(policy, Settings())), maxlen=0)
    return trial.result


def learn_by_flying(aircraft: Model | Variant, log: PilotedLog) -> Policy:
    """The policy knows the aircraft from the bytes of the scripted pilot's log alone."""
    # numba takes a while to load, and a given policy needs none of it.
    from hil.identify.model import identify
    from hil.search.helicopter import train

    data = piloted_log(hangar_of(aircraft), log.weather, log.seconds, LOG_SEED)
    return train(identify([flight_in(data, Path("piloted.tlog"), Settings())]).model, seed=0)

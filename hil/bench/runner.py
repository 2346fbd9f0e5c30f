"""Runs scenarios in lockstep."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from flightctl.control.policy import Policy
from flightctl.errors import InputError
from flightctl.logs.read import flight_in
from flightctl.model.file import Model
from flightctl.paths.maneuver import choose
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.setup import Setup
from flightctl.settings import Settings
from hil.aircraft.noise import Weather
from hil.aircraft.r50 import REFERENCE
from hil.bench.clocks import lockstep
from hil.bench.piloted import piloted_log
from hil.bench.scenario import Check, PilotedLog, Scenario
from hil.bench.trial import HOVER_S, Result, Trial
from hil.bench.world import Hangar, World, hangar_of

LOG_SEED = 1000  # Never one of a trial's, so that a policy meets new gusts.


class Outcome(NamedTuple):
    """Figures are means over the seeds, but the duration is the longest."""

    scenario: str
    maneuver: str
    wind_mps: float
    failures: list[str]
    error_m: float | None = None
    heading_error_deg: float | None = None
    duration_s: float | None = None
    stick_rates_per_s: list[float] | None = None


def run_scenario(
    name: str, scenario: Scenario, model: Model | None, policy: Policy | None
) -> Iterator[Outcome]:
    if model and scenario.aircraft != REFERENCE:
        raise InputError(name, "it names an aircraft of its own", "Run it without --model")
    hangar = hangar_of(model or scenario.aircraft)
    policy = policy or learn_by_flying(hangar, scenario.log)
    for check in scenario.check:
        for maneuver in scenario.maneuvers:
            setup = Setup(policy, plan=choose(maneuver, scenario.size).plan)
            outcome = Outcome(name, maneuver, check.weather.wind_mps, [])
            try:
                setup.require_safe("the policy")
            except InputError as refusal:
                yield outcome._replace(failures=[refusal.cause])
                continue
            flights = (
                fly(hangar, setup, check.weather, seed, scenario.hover_s)
                for seed in range(scenario.seeds)
            )
            yield _judged(outcome, check, [trial.result(scenario.size) for trial in flights])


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


def _judged(outcome: Outcome, check: Check, results: Sequence[Result]) -> Outcome:
    scores = [result.score for result in results if result.score]
    if len(scores) < len(results) or not all(result.held for result in results):
        return outcome._replace(failures=["the runtime did not hold the aircraft throughout"])
    error_m = float(np.mean([one.error_m for one in scores]))
    heading_deg = float(np.mean([one.heading_error_deg for one in scores]))
    duration_s = max(one.duration_s for one in scores)
    failed = {
        "a corner or a turn was missed": not all(one.completed for one in scores),
        f"over {check.max_error_m:g} m": error_m > check.max_error_m,
        f"over {check.max_heading_deg:g}°": heading_deg > check.max_heading_deg,
        f"over {check.max_duration_s:g} s": outcome.maneuver != "hover"
        and duration_s > check.max_duration_s,
    }
    return outcome._replace(
        failures=[text for text, happened in failed.items() if happened],
        error_m=error_m,
        heading_error_deg=heading_deg,
        duration_s=duration_s,
        stick_rates_per_s=np.mean([one.stick_rates_per_s for one in scores], axis=0).tolist(),
    )

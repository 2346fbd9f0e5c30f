"""One flight of a scenario, on either clock. It holds all it needs, so any process can fly it."""

import itertools
import time
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from flightctl.defaults import DEFAULT_BAUD
from flightctl.errors import InputError
from flightctl.link.ports import open_port
from flightctl.logs.recording import Entry, Recorder, create_log
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.setup import Setup
from flightctl.safety.events import Event
from hil.aircraft.feel import Feel
from hil.aircraft.hangar import Hangar
from hil.aircraft.learned import Learned
from hil.aircraft.noise import Weather
from hil.bench.child import started_fly
from hil.bench.clocks import pseudo_terminal, real_time
from hil.bench.expect import failures_of
from hil.bench.lockstep import Host, lockstep
from hil.bench.piloted import START_UNIX_S
from hil.bench.scenario import Scenario
from hil.bench.trial import Trial
from hil.bench.world import World

ENTRIES_AT_ONCE = 500
UNHEARD_S = 30.0


class Clock(NamedTuple):
    real_time: bool = False
    port: str | None = None  # Where someone else's `fly` is. None starts one here.
    baud: int = DEFAULT_BAUD

    def cannot_fly(self, scenario: Scenario) -> str | None:
        if self.port and scenario.needs_computer:
            return "the runtime's computer is out of the bench's reach"
        return (
            "this fault exists only in lockstep"
            if self.real_time and scenario.needs_lockstep
            else None
        )


class Sortie(NamedTuple):
    scenario: Scenario
    maneuver: str
    weather: Weather
    seed: int
    hangar: Hangar
    feel: Feel
    parameters: Mapping[str, float]
    setup: Setup
    clock: Clock
    log: Path | None  # Where a flight log may go.
    always_log: bool  # Otherwise a flight in lockstep is logged only if it fails.


class Accuracy(NamedTuple):
    error_m: float
    heading_error_deg: float
    duration_s: float
    stick_rates_per_s: list[float]
    completed: bool


class Flown(NamedTuple):
    failures: list[str]
    accuracy: Accuracy | None
    bench_at_fault: bool
    facts: dict[str, object]


def fly_sortie(sortie: Sortie) -> Flown:
    scenario, clock = sortie.scenario, sortie.clock
    world = World(sortie.hangar, sortie.weather, sortie.seed, sortie.parameters, sortie.feel)
    trial = Trial(world, sortie.setup.plan, scenario.hover_s, script=scenario)
    facts = _in_real_time(trial, sortie) if clock.real_time else _in_lockstep(trial, sortie)
    failures = failures_of(trial, scenario.expect, scenario.fault_s, facts.get("missed_ticks", 0))
    if not trial.over:
        failures = [
            f"`fly` ended: {facts['ended']}" if "ended" in facts else "no runtime was heard"
        ]
    elif scenario.tour and not trial.account.told[Event.FIGURE_DONE]:
        failures.append("it finished no figure")
    if failures and clock.port and scenario.needs_options:
        failures.append("check that `fly` was started with this scenario's runtime, path and size")
    if failures and sortie.log and "log" not in facts and not clock.real_time:
        return fly_sortie(sortie._replace(always_log=True))
    accuracy = None
    if not scenario.seconds and not failures and (score := trial.result(scenario.size).score):
        rates = score.stick_rates_per_s.tolist()
        figures = score.error_m, score.heading_error_deg, score.duration_s, rates
        accuracy = Accuracy(*figures, score.completed)
    blamed = bool(failures) and trial.account.blames_bench
    return Flown(failures, accuracy, blamed, {**_facts_of(trial, sortie), **facts})


def _facts_of(trial: Trial, sortie: Sortie) -> dict[str, object]:
    account, aircraft = trial.account, trial.world.aircraft
    facts: dict[str, object] = {
        "seed": sortie.seed,
        "events": {event.name.lower(): count for event, count in account.told.items()},
        "handbacks": [
            {"time_s": round(at_s, 2), "causes": [e.name.lower() for e in why], "bench_late": late}
            for at_s, why, late in account.handbacks
        ],
    }
    if account.releases_s:
        facts["release_s"] = round(account.releases_s[0] - sortie.scenario.fault_s, 2)
    if isinstance(aircraft, Learned) and aircraft.outside_s:
        facts["outside_data_s"] = {name: round(s, 2) for name, s in aircraft.outside_s.items()}
    return facts


def _in_lockstep(trial: Trial, sortie: Sortie) -> dict[str, Any]:
    host = Host(Endpoint(sortie.setup), sortie.setup)
    calls = lockstep(trial, host)
    if not (sortie.log and sortie.always_log):
        deque(calls, maxlen=0)
        return {}
    entries = (Entry(i, call, rescue=host.rescuing) for i, call in enumerate(calls))
    recorder = Recorder(sortie.setup, START_UNIX_S)
    try:
        with create_log(sortie.log) as file:
            while some := list(itertools.islice(entries, ENTRIES_AT_ONCE)):
                file.write(recorder.encode(some))
    except OSError as error:
        cause = f"cannot write it ({error.strerror})"
        raise InputError(sortie.log, cause, "Free some space, or give --no-logs") from None
    return {"log": file.name}


def _in_real_time(trial: Trial, sortie: Sortie) -> dict[str, Any]:
    deadline_s = time.monotonic() + UNHEARD_S

    def unheard() -> bool:
        return not trial.witness.heard and time.monotonic() > deadline_s

    if name := sortie.clock.port:
        with open_port(name, sortie.clock.baud) as port:
            choosing = _choosing(trial, sortie.maneuver)
            return real_time(trial, port, unheard, [choosing.__next__]).facts()
    if log := sortie.log:
        with create_log(log) as file:  # It is empty, so `fly` will take this very name.
            log = Path(file.name)
    with (
        pseudo_terminal() as (port, name),
        started_fly(name, sortie.setup.policy, sortie.scenario, sortie.maneuver, log) as child,
    ):

        def lost() -> bool:
            return unheard() or bool(child.gave_up)

        while not (
            trial.witness.heard or lost()
        ):  # So that it meets the same gusts as in lockstep.
            trial.hear(port.read(0.1))
        timing = real_time(trial, port, lost, [lambda: child.attend(trial)])
        facts = {"memory_mib": child.memory_mib, "log": log and str(log), "ended": child.gave_up}
    return {**timing.facts(), **{key: value for key, value in facts.items() if value}}


def _choosing(trial: Trial, maneuver: str) -> Iterator[None]:
    """A runtime that we did not start is told what to fly, as an operator would."""
    while not trial.witness.heard:
        yield None
    trial.choose("given" if maneuver == "path" else maneuver)
    yield from itertools.repeat(None)

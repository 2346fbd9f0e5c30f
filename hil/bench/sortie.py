"""One flight of a scenario, on either clock. It holds all it needs, so any process can fly it."""

import itertools
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from flightctl.defaults import DEFAULT_BAUD
from flightctl.errors import InputError
from flightctl.host.disk import create_log
from flightctl.link.ports import open_port
from flightctl.logs.recording import Entry, Recorder
from flightctl.runtime.announcer import AGAIN_S
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.setup import Setup
from hil.bench.child import started_fly
from hil.bench.clocks import pseudo_terminal, real_time
from hil.bench.conditions import Hands
from hil.bench.lockstep import Host, lockstep
from hil.bench.piloted import START_UNIX_S
from hil.bench.scenario import Scenario
from hil.bench.script import Change, Script
from hil.bench.trial import Trial
from hil.bench.world import World

ENTRIES_AT_ONCE = 500
UNHEARD_S = 30.0
# Until the runtime will tell any event afresh. With the switch not low, it keeps "ready" for later.
REST = Script((Change(Hands("middle")),), seconds=AGAIN_S, wait_s=0.0)


class Clock(NamedTuple):
    real_time: bool = False
    port: str | None = None  # Where someone else's `fly` is. None starts one here.
    baud: int = DEFAULT_BAUD

    def cannot_fly(self, scenario: Scenario) -> str | None:
        if self.port and scenario.needs_computer:
            return "the runtime's computer is out of the bench's reach"
        if self.port and any(change.autopilot.mute for change in scenario.from_power_up):
            return "it needs a runtime that has never heard those messages"
        if self.real_time and scenario.needs_lockstep:
            return "this fault exists only in lockstep"
        return None


class Sortie(NamedTuple):
    scenario: Scenario
    maneuver: str
    seed: int
    new_world: Callable[[], World]
    setup: Setup
    clock: Clock
    log: Path | None  # Where a flight log may go.
    always_log: bool  # Otherwise a flight in lockstep is logged only if it fails.


def fly_sortie(sortie: Sortie) -> tuple[Trial, dict[str, Any]]:
    """The trial once it is flown, and what the clock knows of it."""
    scenario, clock = sortie.scenario, sortie.clock
    trial = Trial(sortie.new_world(), sortie.setup.plan, scenario.hover_s, script=scenario)
    if clock.port:
        return trial, _on_a_port(trial, sortie, clock.port)
    return trial, (_with_our_fly if clock.real_time else _in_lockstep)(trial, sortie)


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


def _on_a_port(trial: Trial, sortie: Sortie, name: str) -> dict[str, Any]:
    """The runtime has flown other flights, so it first rests with a healthy aircraft."""
    reboots = bool(sortie.scenario.from_power_up)  # Otherwise it flies on from the rest.
    rest = Trial(sortie.new_world() if reboots else trial.world, script=REST)
    with open_port(name, sortie.clock.baud) as port:
        real_time(rest, port, _unheard(rest))
        if not rest.over:
            return {}
        trial.choose("given" if sortie.maneuver == "path" else sortie.maneuver)
        return real_time(trial, port, _unheard(trial)).facts()


def _with_our_fly(trial: Trial, sortie: Sortie) -> dict[str, Any]:
    if log := sortie.log:
        with create_log(log) as file:  # It is empty, so `fly` will take this very name.
            log = Path(file.name)
    unheard = _unheard(trial)
    with (
        pseudo_terminal() as (port, name),
        started_fly(name, sortie.setup.policy, sortie.scenario, sortie.maneuver, log) as child,
    ):

        def lost() -> bool:
            return unheard() or bool(child.gave_up)

        # The world waits for it, so that it meets the same gusts as in lockstep.
        while not (trial.witness.heard or lost()):
            trial.hear(port.read(0.1))
        timing = real_time(trial, port, lost, [lambda: child.attend(trial)])
        facts = {"memory_mib": child.memory_mib, "log": log and str(log), "ended": child.gave_up}
    return {**timing.facts(), **{key: value for key, value in facts.items() if value}}


def _unheard(trial: Trial) -> Callable[[], bool]:
    deadline_s = time.monotonic() + UNHEARD_S
    return lambda: not trial.witness.heard and time.monotonic() > deadline_s

"""hil serve, hil run and hil log."""

import contextlib
import math
from argparse import Namespace
from typing import TYPE_CHECKING

from flightctl.cli.terminal import emit, metres, stop_signals
from flightctl.control.policy import read_policy
from flightctl.files import check_output, write_atomically
from flightctl.link.ports import open_port
from flightctl.model.file import read_model

if TYPE_CHECKING:
    from hil.aircraft.noise import Weather
    from hil.bench.world import Hangar


def serve(arguments: Namespace) -> bool:
    from hil.bench.clocks import pseudo_terminal, real_time
    from hil.bench.trial import Trial
    from hil.bench.world import World

    trial = Trial(World(*_world(arguments), arguments.seed), arguments.seconds or math.inf)
    with contextlib.ExitStack() as stack:
        if name := arguments.port:
            port = stack.enter_context(open_port(name, arguments.baud))
        else:
            port, name = stack.enter_context(pseudo_terminal())
        should_stop = stack.enter_context(stop_signals())
        emit(arguments, {"port": name}, name)
        real_time(trial, port, should_stop)
    result = trial.result
    outcome = "held the aircraft" if result.held else "did not hold the aircraft throughout"
    facts = {"held": result.held, "error_m": result.rms_m}
    emit(arguments, facts, f"The runtime {outcome}. Hover error: {metres(result.rms_m)}")
    return result.held or not arguments.seconds


def run(arguments: Namespace) -> bool:
    from hil.bench.runner import run_scenarios
    from hil.bench.scenario import read_scenario, shipped

    model = read_model(arguments.model) if arguments.model else None
    policy = read_policy(arguments.policy) if arguments.policy else None
    scenarios = {name: read_scenario(name) for name in arguments.scenarios}
    outcomes = list(run_scenarios(scenarios or shipped(bool(model or policy)), model, policy))
    width = max(len(outcome.name) for outcome in outcomes)
    lines = (
        f"{one.name:{width}}  {metres(one.error_m)} of {metres(one.max_error_m)}  "
        + ("passed" if one.passed else "FAILED" if one.held else "FAILED: not held throughout")
        for one in outcomes
    )
    emit(arguments, {"scenarios": [outcome._asdict() for outcome in outcomes]}, *lines)
    return all(outcome.passed for outcome in outcomes)


def log(arguments: Namespace) -> bool:
    from hil.bench.piloted import piloted_log

    check_output(arguments.output, arguments.model)
    data = piloted_log(*_world(arguments), arguments.seconds, arguments.seed)
    write_atomically(arguments.output, data)
    emit(arguments, {"log": str(arguments.output)}, f"Wrote {arguments.output}")
    return True


def _world(arguments: Namespace) -> tuple["Hangar", "Weather"]:
    from hil.aircraft.noise import Weather
    from hil.bench.scenario import Scenario, read_scenario
    from hil.bench.world import hangar_of

    scenario = read_scenario(arguments.scenario) if arguments.scenario else Scenario()
    aircraft = read_model(arguments.model) if arguments.model else scenario.aircraft
    return hangar_of(aircraft), Weather(arguments.wind, arguments.gusts)

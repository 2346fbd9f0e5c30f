"""hil serve and hil log."""

import contextlib
import math
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from flightctl.cli.terminal import emit, metres, note, stop_signals
from flightctl.control.policy import read_policy
from flightctl.errors import InputError
from flightctl.files import check_output, write_atomically
from flightctl.link.ports import open_port
from flightctl.model.file import read_model
from flightctl.paths.maneuver import choose
from flightctl.settings import read_settings

if TYPE_CHECKING:
    from hil.aircraft.hangar import Hangar
    from hil.aircraft.noise import Weather
    from hil.bench.scenario import Scenario
    from hil.bench.trial import Trial

STDIN = 0


def serve(arguments: Namespace) -> bool:
    from hil.bench.clocks import pseudo_terminal, real_time
    from hil.bench.report import timing_lines
    from hil.bench.script import Script
    from hil.bench.trial import Trial
    from hil.bench.world import World

    plan, _ = choose(arguments.maneuver, arguments.size, arguments.speed)  # `fly` tells the rest.
    scenario, hangar, weather, calibration = _world(arguments)
    if calibration is None and arguments.policy:
        calibration = read_policy(arguments.policy).origin.calibration
    world = World(hangar, weather, arguments.seed, calibration)
    script = Script(scenario.at, math.inf if arguments.keys else None, scenario.wait_s)
    trial = Trial(world, plan, arguments.seconds or math.inf, script=script)
    with contextlib.ExitStack() as stack:
        if name := arguments.port:
            port = stack.enter_context(open_port(name, arguments.baud))
        else:
            port, name = stack.enter_context(pseudo_terminal())
        should_stop = stack.enter_context(stop_signals())
        attendants = list(_attendants(arguments, trial, stack))
        emit(arguments, {"port": name}, name)
        timing = real_time(trial, port, should_stop, attendants).facts()
    result = trial.result(arguments.size)
    done = result.held and result.score is not None and result.score.completed
    outcome = "flew it" if done else "did not fly it throughout"
    facts = {"held": result.held, "completed": done, "error_m": result.error_m, **timing}
    for line in timing_lines(timing):
        note(line)
    emit(arguments, facts, f"The runtime {outcome}. Error: {metres(result.error_m)}")
    return done or arguments.keys or not (arguments.seconds or plan.leg)


def _attendants(
    arguments: Namespace, trial: "Trial", stack: contextlib.ExitStack
) -> Iterator[Callable[[], None]]:
    from hil.bench import keyboard
    from hil.bench.station import Station

    if arguments.gcs:
        yield Station(trial, stack.enter_context(open_port(arguments.gcs))).attend
    if arguments.keys:
        if not keyboard.in_foreground(STDIN):
            raise InputError("--keys", "there is no keyboard", "Run it in a terminal's foreground")
        stack.enter_context(keyboard.key_by_key(STDIN))
        note(keyboard.HELP)
        yield keyboard.Keyboard(trial, STDIN, note).attend


def log(arguments: Namespace) -> bool:
    from hil.bench.piloted import piloted_log

    check_output(arguments.output, arguments.model)
    _, hangar, weather, _ = _world(arguments)
    data = piloted_log(hangar, weather, arguments.seconds, arguments.seed)
    write_atomically(arguments.output, data)
    emit(arguments, {"log": str(arguments.output)}, f"Wrote {arguments.output}")
    return True


Calibration = Mapping[str, float] | None


def aircraft_of(arguments: Namespace) -> tuple["Hangar | None", Calibration]:
    """What the options name, and the calibration that it was learned with."""
    from hil.aircraft.hangar import hangar_of

    if arguments.config and not arguments.exact:
        remedy = "Put the runtime's settings in a scenario, under runtime.settings"
        raise InputError("--config", "here it only says how to read the logs of --exact", remedy)
    if not arguments.model:
        if arguments.exact:
            raise InputError("--exact", "it needs the model of these logs", "Give --model too")
        return arguments.aircraft and hangar_of(arguments.aircraft), None
    model = read_model(arguments.model)
    if not arguments.exact:
        return hangar_of(model), model.origin.calibration
    from flightctl.logs.read import read_flight
    from hil.aircraft.exact import exact_hangar

    flights = [read_flight(path, read_settings(arguments.config)) for path in arguments.exact]
    return exact_hangar(model, flights), model.origin.calibration


def _world(arguments: Namespace) -> tuple["Scenario", "Hangar", "Weather", Calibration]:
    from hil.aircraft.hangar import hangar_of
    from hil.aircraft.noise import Weather
    from hil.bench.scenario import Scenario, read_scenario

    scenario = read_scenario(arguments.scenario) if arguments.scenario else Scenario()
    hangar, calibration = aircraft_of(arguments)
    weather = Weather(arguments.wind, arguments.gusts)
    return scenario, hangar or hangar_of(scenario.aircraft), weather, calibration

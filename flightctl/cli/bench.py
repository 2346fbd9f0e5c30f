"""hil serve and hil log."""

import contextlib
import math
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

from flightctl.cli.keys import STDIN, in_foreground, key_by_key
from flightctl.cli.terminal import emit, note, stop_signals
from flightctl.control.policy import read_policy
from flightctl.errors import InputError
from flightctl.files import check_kind, check_output, write_atomically
from flightctl.link.ports import open_port
from flightctl.logs.read import read_flight
from flightctl.model.file import read_model
from flightctl.paths.maneuver import choose
from flightctl.settings import read_settings
from hil.aircraft.hangar import Hangar, hangar_of
from hil.aircraft.noise import Weather
from hil.bench import keyboard
from hil.bench.clocks import pseudo_terminal, real_time
from hil.bench.coached import Coached
from hil.bench.debrief import debrief
from hil.bench.library import read_scenario
from hil.bench.piloted import piloted_log
from hil.bench.report import timing_lines
from hil.bench.scenario import Scenario
from hil.bench.script import Script
from hil.bench.station import Station
from hil.bench.trial import Trial
from hil.bench.world import World


def serve(arguments: Namespace) -> bool:
    plan, _ = choose(arguments.maneuver, arguments.size, arguments.speed)  # `fly` tells the rest.
    scenario, hangar, weather = _world(arguments)
    calibration = read_policy(arguments.policy).origin.calibration if arguments.policy else None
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
    lines, passed, score = debrief(trial, arguments.maneuver, plan, arguments.size)
    facts = {
        "held": trial.held,
        "completed": trial.held and score is not None and score.completed,
        "error_m": score.error_m if score else None,
    }
    note("\n".join(timing_lines(timing)))
    emit(arguments, facts | timing, *lines)
    return passed or math.isinf(trial.high_s)  # A flight without an end is no test.


def _attendants(
    arguments: Namespace, trial: Trial, stack: contextlib.ExitStack
) -> Iterator[Callable[[], None]]:
    yield Coached(trial, arguments.seed, note).attend
    if arguments.gcs:
        yield Station(trial, stack.enter_context(open_port(arguments.gcs))).attend
    if arguments.keys:
        if not in_foreground(STDIN):
            raise InputError("--keys", "there is no keyboard", "Run it in a terminal's foreground")
        stack.enter_context(key_by_key())
        note(keyboard.HELP)
        yield keyboard.Keyboard(trial, STDIN, note).attend


def log(arguments: Namespace) -> bool:
    scenario_file = arguments.scenario and Path(arguments.scenario)
    check_output(arguments.output, arguments.model, arguments.config, scenario_file)
    check_kind(arguments.output, "log")
    _, hangar, weather = _world(arguments)
    data = piloted_log(hangar, weather, arguments.seconds, arguments.seed)
    write_atomically(arguments.output, data)
    emit(arguments, {"log": str(arguments.output)}, f"Wrote {arguments.output}")
    return True


def aircraft_of(arguments: Namespace) -> Hangar | None:
    if arguments.config and not arguments.exact:
        remedy = "Put the runtime's settings in a scenario, under runtime.settings"
        raise InputError("--config", "here it only says how to read the logs of --exact", remedy)
    if not arguments.model:
        if arguments.exact:
            raise InputError("--exact", "it needs the model of these logs", "Give --model too")
        return hangar_of(arguments.aircraft) if arguments.aircraft else None
    model = read_model(arguments.model)
    if not arguments.exact:
        return hangar_of(model)
    from hil.aircraft.exact import exact_hangar  # numba is slow to load.

    flights = [read_flight(path, read_settings(arguments.config)) for path in arguments.exact]
    return exact_hangar(model, flights)


def _world(arguments: Namespace) -> tuple[Scenario, Hangar, Weather]:
    scenario = read_scenario(arguments.scenario) if arguments.scenario else Scenario()
    hangar = aircraft_of(arguments) or hangar_of(scenario.aircraft)
    return scenario, hangar, Weather(arguments.wind, arguments.gusts)

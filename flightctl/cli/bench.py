"""hil serve, hil run, hil list and hil log."""

import contextlib
import math
import multiprocessing
import os
import signal
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from flightctl.cli.terminal import emit, metres, note, progress, stop_signals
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
    from hil.bench.runner import Bench, Case, Map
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


def run(arguments: Namespace) -> bool:
    from hil.bench import report, runner
    from hil.bench.sortie import Clock

    policy = read_policy(arguments.policy) if arguments.policy else None
    hangar, calibration = _aircraft(arguments)
    clock = Clock(arguments.real_time or bool(arguments.port), arguments.port, arguments.baud)
    scenarios = _scenarios(arguments, bool(hangar or policy or clock.port))
    if arguments.junit:
        check_output(arguments.junit, arguments.model, arguments.policy, *map(Path, scenarios))
    logs = arguments.logs or Path(time.strftime("bench-%Y%m%d-%H%M%S"))
    logs = None if arguments.no_logs or clock.port else logs  # A remote `fly` keeps its own.
    cases = _cases(arguments, runner.Bench(hangar, policy, calibration, clock, logs), scenarios)
    if logs:
        _make_folder(logs)
    # In real time each flight takes two processes, and a cable carries one flight at a time.
    cores = (os.cpu_count() or 1) // (1 + clock.real_time)
    jobs = 1 if clock.port else min(arguments.jobs or cores, sum(len(c.sorties) for c in cases))
    outcomes = []
    with _pool(jobs) as each, progress("Flying", len(cases)) as show:
        for outcome in runner.run(cases, each):
            outcomes.append(outcome)
            show(len(outcomes))
    if arguments.junit:
        write_atomically(arguments.junit, report.junit(outcomes))
    emit(arguments, {"outcomes": [one._asdict() for one in outcomes]}, *report.table(outcomes))
    if logs:
        note(f"The flight logs are in {logs}.")
    passed = not any(outcome.failures for outcome in outcomes)
    if arguments.campaign and not passed:
        note("To fly one again, give the same scenarios with --campaign 1 --seed ITS_NUMBER.")
    return passed and not all(outcome.skipped for outcome in outcomes)


def _scenarios(arguments: Namespace, given: bool) -> dict[str, "Scenario"]:
    from hil.bench.scenario import read_scenarios, suite

    # The rest of the suite is about aircraft and logs of its own, or starts `fly` in its own way.
    scenarios = read_scenarios(arguments.scenarios) or {
        name: one
        for name, one in suite().items()
        if (one.fits_any_aircraft or not (given or arguments.campaign))
        and not (arguments.port and one.needs_options)
    }
    for name, one in scenarios.items() if arguments.seconds else ():
        if not one.tour:
            raise InputError(name, "it has no `tour` for --seconds to lengthen", "Give `soak`")
        scenarios[name] = msgspec.structs.replace(one, seconds=arguments.seconds)
    return scenarios


def _cases(arguments: Namespace, bench: "Bench", scenarios: dict[str, "Scenario"]) -> list["Case"]:
    from hil.bench.campaign import drawn

    flights = [(name, one, arguments.seed) for name, one in scenarios.items()]
    if arguments.campaign:
        seeds = range(arguments.seed, arguments.seed + arguments.campaign)
        draws = ((seed, *drawn(scenarios, seed)) for seed in seeds)
        flights = [(f"#{seed} {name}", one, seed) for seed, name, one in draws]
    cases: list[Case] = []
    with progress("Preparing" if arguments.policy else "Learning", len(flights)) as show:
        for done, flight in enumerate(flights, 1):
            cases += bench.cases(*flight)
            show(done)
    return cases


@contextlib.contextmanager
def _pool(jobs: int) -> Iterator["Map"]:
    if jobs <= 1:
        yield map
        return
    # Learning leaves threads behind, which a fork would not survive. Ctrl-C is ours to handle.
    context, deaf = multiprocessing.get_context("spawn"), (signal.SIGINT, signal.SIG_IGN)
    with context.Pool(jobs, signal.signal, deaf) as pool:
        yield pool.imap


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = f"cannot write logs there ({error.strerror})"
        raise InputError(folder, cause, "Give another --logs, or --no-logs") from None


def list_shipped(arguments: Namespace) -> bool:
    from hil.bench.scenario import SHIPPED, shipped

    found = {
        name: {
            "group": "" if path.parent == SHIPPED else path.parent.name,
            "about": " ".join(
                line[2:] for line in path.read_text("utf-8").splitlines() if line.startswith("# ")
            ),
            "file": str(path),
        }
        for name, path in shipped().items()
    }
    lines = (f"{one['group']:11}{name:24}{one['about']}" for name, one in found.items())
    emit(arguments, {"scenarios": found}, *lines)
    return True


def log(arguments: Namespace) -> bool:
    from hil.bench.piloted import piloted_log

    check_output(arguments.output, arguments.model)
    _, hangar, weather, _ = _world(arguments)
    data = piloted_log(hangar, weather, arguments.seconds, arguments.seed)
    write_atomically(arguments.output, data)
    emit(arguments, {"log": str(arguments.output)}, f"Wrote {arguments.output}")
    return True


Calibration = Mapping[str, float] | None


def _aircraft(arguments: Namespace) -> tuple["Hangar | None", Calibration]:
    """What the options name, and the calibration that it was learned with."""
    from hil.aircraft.hangar import hangar_of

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
    hangar, calibration = _aircraft(arguments)
    weather = Weather(arguments.wind, arguments.gusts)
    return scenario, hangar or hangar_of(scenario.aircraft), weather, calibration

"""hil serve, hil run and hil log."""

import contextlib
import math
from argparse import Namespace
from typing import TYPE_CHECKING

from flightctl.cli.terminal import emit, metres, progress, stop_signals
from flightctl.control.policy import read_policy
from flightctl.files import check_output, write_atomically
from flightctl.link.ports import open_port
from flightctl.model.file import read_model
from flightctl.paths.maneuver import choose

if TYPE_CHECKING:
    from hil.aircraft.noise import Weather
    from hil.bench.runner import Outcome
    from hil.bench.world import Hangar


def serve(arguments: Namespace) -> bool:
    from hil.bench.clocks import pseudo_terminal, real_time
    from hil.bench.trial import Trial
    from hil.bench.world import World

    plan, _ = choose(arguments.maneuver, arguments.size, arguments.speed)  # `fly` tells the rest.
    trial = Trial(World(*_world(arguments), arguments.seed), plan, arguments.seconds or math.inf)
    with contextlib.ExitStack() as stack:
        if name := arguments.port:
            port = stack.enter_context(open_port(name, arguments.baud))
        else:
            port, name = stack.enter_context(pseudo_terminal())
        should_stop = stack.enter_context(stop_signals())
        emit(arguments, {"port": name}, name)
        real_time(trial, port, should_stop)
    result = trial.result(arguments.size)
    done = result.held and result.score is not None and result.score.completed
    outcome = "flew it" if done else "did not fly it throughout"
    facts = {"held": result.held, "completed": done, "error_m": result.error_m}
    emit(arguments, facts, f"The runtime {outcome}. Error: {metres(result.error_m)}")
    return done or not (arguments.seconds or plan.leg)


def run(arguments: Namespace) -> bool:
    from hil.bench.runner import run_scenario
    from hil.bench.scenario import read_scenario, suite

    model = read_model(arguments.model) if arguments.model else None
    policy = read_policy(arguments.policy) if arguments.policy else None
    # The other shipped scenarios are about aircraft and logs of their own.
    names = arguments.scenarios or (["reference"] if model or policy else [])
    scenarios = {name: read_scenario(name) for name in names} or suite()
    outcomes: list[Outcome] = []
    with progress(
        "Flying", sum(len(s.check) * len(s.maneuvers) for s in scenarios.values())
    ) as show:
        for name, scenario in scenarios.items():
            for outcome in run_scenario(name, scenario, model, policy):
                outcomes.append(outcome)
                show(len(outcomes))
    emit(arguments, {"outcomes": [one._asdict() for one in outcomes]}, *_table(outcomes))
    return not any(outcome.failures for outcome in outcomes)


def _table(outcomes: list["Outcome"]) -> list[str]:
    rows = [("scenario", "manoeuvre", "wind", "error", "heading", "time", "fastest stick", "")]
    for name, maneuver, wind_mps, failures, error_m, heading_deg, duration_s, rates in outcomes:
        figures = (
            (
                f"{error_m:.3f} m",
                f"{heading_deg:.2f}°",
                f"{duration_s:.1f} s",
                f"{max(rates):.2f}/s",
            )
            if rates
            else ("",) * 4
        )
        verdict = f"FAILED: {'; '.join(failures)}" if failures else "passed"
        rows.append((name, maneuver, f"{wind_mps:g} m/s", *figures, verdict))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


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

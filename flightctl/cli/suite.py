"""hil run and hil list."""

import contextlib
import multiprocessing
import signal
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import msgspec

from flightctl.cli.bench import aircraft_of
from flightctl.cli.cluster import cluster_of
from flightctl.cli.terminal import emit, note, progress
from flightctl.control.policy import read_policy
from flightctl.errors import InputError
from flightctl.files import check_output, check_suffix, write_atomically
from hil.bench import library, report, runner
from hil.bench.campaign import drawn
from hil.bench.runner import Bench, Case, Map
from hil.bench.scenario import Scenario
from hil.bench.sortie import Clock
from hil.search.workers import cores


def run(arguments: Namespace) -> bool:
    policy = read_policy(arguments.policy) if arguments.policy else None
    hangar = aircraft_of(arguments)
    clock = Clock(arguments.real_time or bool(arguments.port), arguments.port, arguments.baud)
    if arguments.cluster and clock.real_time:
        raise InputError("--cluster", "it flies only in lockstep", "Leave out the other clock")
    scenarios = _scenarios(arguments, bool(hangar or policy or clock.port))
    if arguments.junit:
        check_output(arguments.junit, arguments.model, arguments.policy, *map(Path, scenarios))
        check_suffix(arguments.junit, ".xml")
    logs = _folder_for_logs(arguments)
    cases = _cases(arguments, Bench(hangar, policy, clock, logs), scenarios)
    if logs:
        _make_folder(logs)
    jobs = min(_most_jobs(arguments), sum(len(case.sorties) for case in cases))
    outcomes = []
    with _pool(jobs, arguments.cluster) as each, progress("Flying", len(cases)) as show:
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


def _scenarios(arguments: Namespace, given: bool) -> dict[str, Scenario]:
    # The rest of the suite is about aircraft and logs of its own, or starts `fly` in its own way.
    scenarios = library.read_scenarios(arguments.scenarios) or {
        name: one
        for name, one in library.suite().items()
        if (one.fits_any_aircraft or not (given or arguments.campaign))
        and not (arguments.port and one.needs_options)
    }
    if not arguments.seconds:
        return scenarios
    for name, one in scenarios.items():
        if not one.tour:
            raise InputError(name, "it has no `tour` for --seconds to lengthen", "Give `soak`")
        if one.last_change_s >= arguments.seconds:
            cause = f"it has a change at {one.last_change_s:g} s, which would never come"
            raise InputError(name, cause, "Give more --seconds")
        scenarios[name] = msgspec.structs.replace(one, seconds=arguments.seconds)
    return scenarios


def _cases(arguments: Namespace, bench: Bench, scenarios: dict[str, Scenario]) -> list[Case]:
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


def _most_jobs(arguments: Namespace) -> int:
    if arguments.port:  # A cable carries one flight at a time.
        return 1
    processes_each = 2 if arguments.real_time else 1
    return arguments.jobs or cores() // processes_each


@contextlib.contextmanager
def _pool(jobs: int, address: str | None) -> Iterator[Map]:
    with cluster_of(address) as cluster:
        if cluster:
            yield cluster.map
        elif jobs <= 1:
            yield map
        else:
            # Learning leaves threads behind, which a fork would not survive. Ctrl-C is ours.
            context, deaf = multiprocessing.get_context("spawn"), (signal.SIGINT, signal.SIG_IGN)
            with context.Pool(jobs, signal.signal, deaf) as pool:
                yield pool.imap


def _folder_for_logs(arguments: Namespace) -> Path | None:
    folder: Path | None = arguments.logs
    if arguments.no_logs or arguments.port:  # A `fly` that we did not start keeps its own.
        return None
    if arguments.cluster:  # Its workers may not share our folders.
        return folder and folder.resolve()
    return folder or Path(time.strftime("bench-%Y%m%d-%H%M%S"))


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = f"cannot write logs there ({error.strerror})"
        raise InputError(folder, cause, "Give another --logs, or --no-logs") from None


def list_shipped(arguments: Namespace) -> bool:
    found = {
        name: {
            "group": "" if path.parent == library.SHIPPED else path.parent.name,
            "about": " ".join(
                line[2:] for line in path.read_text("utf-8").splitlines() if line.startswith("# ")
            ),
            "file": str(path),
        }
        for name, path in library.shipped().items()
    }
    lines = (f"{one['group']:11}{name:24}{one['about']}" for name, one in found.items())
    emit(arguments, {"scenarios": found}, *lines)
    return True

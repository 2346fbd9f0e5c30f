"""identify, train and learn."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from flightctl.cli.cluster import cluster_of
from flightctl.cli.terminal import emit, note, progress, stop_signals
from flightctl.control.policy import Policy, read_policy
from flightctl.files import check_kind, check_output, write_atomically, write_stored
from flightctl.logs.flight import Flight
from flightctl.logs.read import read_flight
from flightctl.model.file import Model, read_model
from flightctl.settings import Settings, read_settings

if TYPE_CHECKING:
    from hil.identify.model import Identified
    from hil.search.train import Options
    from hil.validate.findings import Findings


def identify(arguments: Namespace) -> bool:
    output = arguments.output
    report = arguments.report or output.parent / f"{output.stem}.report.html"
    check_kind(output, "model")
    check_kind(report, "report")
    identified = _identified(arguments, output, report)
    write_stored(output, identified.model)
    findings = _reported(identified, report)
    words = findings.words
    emit(
        arguments,
        {"model": str(output), "report": str(report), **findings.facts()},
        *(*words.logs(), *words.aircraft(), *findings.summary),
        f"Wrote {output} and {report}",
        *words.verdict(),
    )
    return not identified.model.problems


def train(arguments: Namespace) -> bool:
    check_output(arguments.output, arguments.model)
    check_kind(arguments.output, "policy")
    return _train_and_write(arguments, read_model(arguments.model), _start(arguments))


def learn(arguments: Namespace) -> bool:
    check_kind(arguments.output, "policy")
    check_kind(arguments.model, "model")
    check_kind(arguments.report, "report")
    start = _start(arguments)
    identified = _identified(arguments, arguments.output, arguments.model, arguments.report)
    if arguments.model:
        write_stored(arguments.model, identified.model)
    if arguments.report:
        _reported(identified, arguments.report)
    return _train_and_write(arguments, identified.model, start)


def trained(model: Model, options: "Options") -> Policy:
    """Ctrl-C ends the search, and its best policy so far is qualified as usual."""
    from hil.search.train import train

    with stop_signals() as should_stop, progress("Training", options.evaluations) as show:
        policy = train(model, options, lambda done, _: show(done), should_stop)
        if should_stop():
            note(f"Stopped early, after {policy.training.evaluations} evaluations.")
        return policy


def _start(arguments: Namespace) -> Policy | None:
    if not arguments.start:
        return None
    check_output(arguments.output, arguments.start)  # The new one may fail, and this one flies.
    return read_policy(arguments.start)


def _identified(arguments: Namespace, *outputs: Path | None) -> "Identified":
    for i, output in enumerate(outputs):
        if output:
            check_output(output, *outputs[:i], *arguments.logs, *arguments.test, arguments.config)
    settings = read_settings(arguments.config)
    flights, tests = (
        [_flight(path, settings, arguments.smooth) for path in paths]
        for paths in (arguments.logs, arguments.test)
    )
    from hil.identify.model import identify

    return identify(flights, tests)


def _flight(path: Path, settings: Settings, smooth: bool) -> Flight:
    flight = read_flight(path, settings)
    if not smooth:
        return flight
    from flightctl.navigation.offline import smoothed

    return smoothed(path, flight, settings)


def _reported(identified: "Identified", path: Path) -> "Findings":
    from hil.validate.findings import Findings
    from hil.validate.report import report

    findings = Findings(identified)
    write_atomically(path, report(findings).encode())
    return findings


def _train_and_write(arguments: Namespace, model: Model, start: Policy | None) -> bool:
    from hil.validate.words import Words

    words = Words(model)
    if model.problems:
        facts = {"policy": None, "problems": msgspec.to_builtins(model.problems)}
        emit(arguments, facts, *words.logs(), *words.verdict(), "No policy was written.")
        return False
    from hil.search.train import Options

    chosen = arguments.seed, arguments.evaluations, arguments.optimiser, arguments.policy_class
    with cluster_of(arguments.cluster) as cluster:
        policy = trained(model, Options(*chosen, start, workers=cluster))
    write_stored(arguments.output, policy)
    facts = msgspec.to_builtins(
        {"training": policy.training, "qualification": policy.qualification}
    )
    lines = *words.logs(), *policy.qualification.lines(), f"Wrote {arguments.output}"
    emit(arguments, {"policy": str(arguments.output), **facts}, *lines)
    return policy.qualification.passed

"""identify, train and learn."""

from argparse import Namespace

import msgspec

from flightctl.cli.terminal import emit, metres, progress
from flightctl.control.policy import Policy
from flightctl.files import check_output, write_stored
from flightctl.logs.read import read_flight
from flightctl.model.file import Model, read_model
from flightctl.settings import read_settings


def identify(arguments: Namespace) -> bool:
    check_output(arguments.output, *arguments.logs, arguments.config)
    model = _identified(arguments)
    write_stored(arguments.output, model)
    facts = {"model": str(arguments.output), **msgspec.to_builtins(model.origin)}
    emit(arguments, facts, *_described(model), f"Wrote {arguments.output}")
    return True


def train(arguments: Namespace) -> bool:
    check_output(arguments.output, arguments.model)
    return _train_and_write(arguments, read_model(arguments.model))


def learn(arguments: Namespace) -> bool:
    check_output(arguments.output, *arguments.logs, arguments.config, arguments.model)
    if arguments.model:
        check_output(arguments.model, *arguments.logs, arguments.config)
    model = _identified(arguments)
    if arguments.model:
        write_stored(arguments.model, model)
    return _train_and_write(arguments, model)


def trained(model: Model, seed: int, evaluations: int) -> Policy:
    from hil.search.helicopter import train

    with progress("Training", evaluations) as show:
        return train(model, seed, evaluations, lambda done, _: show(done))


def _identified(arguments: Namespace) -> Model:
    settings = read_settings(arguments.config)
    flights = [read_flight(path, settings) for path in arguments.logs]
    from hil.identify.model import identify

    return identify(flights)


def _described(model: Model) -> list[str]:
    mode = model.origin.mode
    return [f"Learned from {log.used_s:.0f} s of {mode} in {log.name}" for log in model.origin.logs]


def _train_and_write(arguments: Namespace, model: Model) -> bool:
    policy = trained(model, arguments.seed, arguments.evaluations)
    training = policy.training
    passed = training.crashes == 0
    if passed:
        write_stored(arguments.output, policy)
    emit(
        arguments,
        {"policy": str(arguments.output) if passed else None, **msgspec.to_builtins(training)},
        *_described(model),
        f"Error on the model, in fresh scenarios with wind and faults: {metres(training.error_m)}",
        f"Wrote {arguments.output}"
        if passed
        else f"No policy was written: it crashed in {training.crashes} of those scenarios",
    )
    return passed

"""From a model to a qualified policy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from flightctl.control.policy import Policy, Training, policy_of
from flightctl.defaults import EVALUATIONS
from flightctl.errors import InputError
from flightctl.model.file import Model
from hil.search.helicopter import Helicopter
from hil.search.pegasus import Progress, search
from hil.search.qualify import Examiner
from hil.search.scenarios import RETRAINING
from hil.search.workers import Workers
from hil.simulator.layout import network_from, weights_of


@dataclass(frozen=True)
class Options:
    seed: int = 0
    evaluations: int = EVALUATIONS
    optimiser: str = "cma"
    policy_class: str = "full"
    start: Policy | None = None
    rounds: int = 3
    workers: Workers | None = None


def train(
    model: Model,
    options: Options = Options(),
    progress: Progress | None = None,
    should_stop: Callable[[], bool] = lambda: False,
) -> Policy:
    if model.problems:
        logs = ", ".join(log.name for log in model.origin.logs)
        raise InputError(logs, model.problems[0].cause, model.problems[0].remedy)
    random = np.random.default_rng(options.seed)
    task = Helicopter(model, random, published=options.policy_class == "paper")
    if options.start:
        _resume(task, options.start, options.policy_class)
    return train_on(task, options, random, progress, should_stop)


def train_on(
    task: Helicopter,
    options: Options,
    random: np.random.Generator,
    progress: Progress | None = None,
    should_stop: Callable[[], bool] = lambda: False,
) -> Policy:
    """A policy that fails on what it was trained for gets a shorter search on harsher scenarios."""
    wanted, spent, rounds = {"hover", task.courses[0].name}, 0, []
    for attempt in range(options.rounds):
        evaluations = options.evaluations // (2 if attempt else 1)
        best = search(
            task,
            evaluations,
            options.seed,
            progress,
            optimiser=options.optimiser,
            should_stop=should_stop,
            workers=options.workers,
        )
        spent += best.evaluations
        network = network_from(task.weights(best.point[None])[0])
        proved, verdict = Examiner(task.model, task.reward, random).qualify(network)
        lost = sum(proof.failures for proof in verdict.proofs if proof.course in wanted)
        rounds.append(((not verdict.passed, lost), proved, verdict, best))
        if (verdict.passed and not lost) or should_stop():
            break
        task.start_from(task.first, network)
        task.scenarios = task.draw(random, RETRAINING)
    _, proved, verdict, best = min(rounds, key=lambda one: one[0])
    training = Training(
        options.policy_class,
        options.optimiser,
        options.seed,
        spent,
        best.mean_return,
        task.first.look_aheads_s,
    )
    return policy_of(proved, task.model, training, verdict)


def _resume(task: Helicopter, earlier: Policy, policy_class: str) -> None:
    if earlier.training.policy_class != policy_class:
        cause = f"it is of the class {earlier.training.policy_class}"
        raise InputError("--start", cause, f"Add --policy-class {earlier.training.policy_class}")
    first = task.guess(earlier.training.look_aheads_s)
    guidance = earlier.network.guidance._replace(slack_m=first.network.guidance.slack_m)
    network = earlier.network._replace(guidance=guidance)
    weights = np.vstack([task.weights(np.zeros((1, task.size))), weights_of(network)])
    untrained, resumed = task.mean_returns(weights, task.scenarios)
    if resumed < 3 * min(untrained, -1e5):
        raise InputError("--start", "that policy cannot fly this model", "Train without it")
    task.start_from(first, network)

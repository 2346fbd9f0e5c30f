"""benchmark: the Reinforcement Learning Competition's hover task."""

from argparse import Namespace

import numpy as np

from flightctl.cli.terminal import emit, progress, stop_signals
from hil.competition.scoring import measure
from hil.competition.task import Hover
from hil.search.pegasus import search


def benchmark(arguments: Namespace) -> bool:
    seed, optimiser = arguments.seed, arguments.optimiser
    training_noise, fresh_noise = np.random.default_rng(seed).spawn(2)
    task = Hover(training_noise)
    with stop_signals() as should_stop, progress("Training", arguments.evaluations) as show:
        best = search(
            task,
            arguments.evaluations,
            seed,
            lambda done, _: show(done),
            optimiser=optimiser,
            should_stop=should_stop,
        )
    results = measure(task.weights(best.point[None])[0], fresh_noise)
    emit(
        arguments,
        {"seed": seed, "optimiser": optimiser, "evaluations": best.evaluations, **results.facts()},
        f"One policy for all winds, from {best.evaluations} evaluations by {optimiser}",
        *results.lines(),
    )
    return results.passed

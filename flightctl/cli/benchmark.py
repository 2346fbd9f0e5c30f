"""benchmark: the Reinforcement Learning Competition's hover task."""

from argparse import Namespace
from typing import TYPE_CHECKING

from flightctl.cli.terminal import emit, progress, stop_signals

if TYPE_CHECKING:
    from hil.competition.scoring import Results


def benchmark(arguments: Namespace) -> bool:
    import numpy as np

    from hil.competition.scoring import measure
    from hil.competition.task import EVALUATIONS, Hover
    from hil.search.pegasus import search

    training_noise, fresh_noise = np.random.default_rng(arguments.seed).spawn(2)
    task, evaluations = Hover(training_noise), arguments.evaluations or EVALUATIONS
    with stop_signals() as should_stop, progress("Training", evaluations) as show:
        best = search(
            task,
            evaluations,
            arguments.seed,
            lambda done, _: show(done),
            optimiser=arguments.optimiser,
            should_stop=should_stop,
        )
    results = measure(task.weights(best.point[None])[0], fresh_noise)
    training = {"seed": arguments.seed, "optimiser": arguments.optimiser}
    emit(
        arguments,
        {**training, "evaluations": best.evaluations, **_facts(results)},
        f"One policy for all winds, from {best.evaluations} evaluations by {arguments.optimiser}",
        *_lines(results),
    )
    return results.passed


def _facts(results: "Results") -> dict[str, object]:
    return {
        "baseline": {**results.baseline._asdict(), "reproduced": results.baseline_reproduced},
        "winds": [wind._asdict() for wind in results.winds],
        "mean": results.mean,
        "crashes": results.crashes,
        "passed": results.passed,
    }


def _lines(results: "Results") -> list[str]:
    from hil.competition.scoring import BASELINE_SCORE, EPISODES, RECORD, RECORDS, TARGET

    baseline = results.baseline
    agreement = "as" if results.baseline_reproduced else "UNLIKE"
    rows = [
        f"{north:9.2f} {east:9.2f} {mean:12.1f} {record:8.1f} {crashes:8}"
        for ((north, east), mean, _, crashes), record in zip(
            results.winds, RECORDS.values(), strict=True
        )
    ]
    return [
        f"Baseline controller, no wind: {baseline.mean:.0f} (sd {baseline.sd:.0f}), "
        f"{agreement} the reference's {BASELINE_SCORE:.0f}",
        f"Our policy, {EPISODES} fresh episodes in each wind:",
        "North m/s  East m/s        Score   Record  Crashes",
        *rows,
        f"{'Mean':19} {results.mean:12.1f} {RECORD:8.1f} {results.crashes:8}",
        f"{'Passed' if results.passed else 'Failed'}: "
        f"it takes the baseline's score reproduced, then {TARGET:.0f} or better with no crash",
    ]

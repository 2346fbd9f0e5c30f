"""experiments and benchmark."""

from pathlib import Path

from flightctl.cli.options.common import Commands, add_command, add_search
from flightctl.cli.options.learning import add_optimiser


def add(commands: Commands) -> None:
    job = "draw the published experiments again"
    experiments = add_command(commands, "experiments", "experiments:experiments", job)
    experiments.add_argument(
        "-o", "--output", type=Path, default=Path("experiments.html"), metavar="FILE.html"
    )
    add_search(experiments)

    job = "the Reinforcement Learning Competition's hover"
    benchmark = add_command(commands, "benchmark", "benchmark:benchmark", job)
    add_search(benchmark, evaluations=8000)
    add_optimiser(benchmark)

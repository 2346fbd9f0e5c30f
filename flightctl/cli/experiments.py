"""experiments: those of the published method, on the simulated R-50."""

from argparse import Namespace

from flightctl.cli.terminal import emit, progress
from flightctl.files import check_kind, check_output, write_atomically


def experiments(arguments: Namespace) -> bool:
    check_output(arguments.output)
    check_kind(arguments.output, "page")
    from hil.experiments import figures, runs
    from hil.search.train import Options

    with progress("Experiments", runs.STAGES) as show:
        done = runs.run_all(Options(arguments.seed, arguments.evaluations), show)
    write_atomically(arguments.output, figures.drawn(done).encode())
    facts = figures.facts(done)
    emit(arguments, facts, *figures.lines(facts), f"Drawn in {arguments.output}")
    return True

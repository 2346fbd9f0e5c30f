"""bicycle and its commands."""

from pathlib import Path

from flightctl.cli.options.common import (
    Commands,
    Parser,
    add_command,
    add_search,
    add_seed,
    between,
)
from flightctl.defaults import (
    EPSILON,
    FASTEST_PACE,
    HEADING_WEIGHT,
    KILOMETRE_EVALUATIONS,
    SLOWEST_PACE,
    YOUR_PACE,
)

LESSONS = {
    "balance": "learn to stay upright, by SARSA",
    "goto": "learn to reach a goal, by SARSA",
    "shaped": "learn to reach a goal, by SARSA on a shaped reward",
}


def add(parent: Commands) -> None:
    bicycle = parent.add_parser("bicycle", help="learn to ride a bicycle, or ride it yourself")
    commands = bicycle.add_subparsers(required=True, metavar="COMMAND")
    for task, job in LESSONS.items():
        _sarsa(add_command(commands, task, "bicycle:sarsa", job), task)

    job = "learn to reach a goal 1 km away, by PEGASUS"
    kilometre = add_command(commands, "kilometre", "bicycle:kilometre", job)
    add_search(kilometre, KILOMETRE_EVALUATIONS)
    _rides(kilometre, 500)
    _results(kilometre, "kilometre")

    ride = add_command(commands, "ride", "bicycle:ride", "judge an agent on fresh rides and pushes")
    ride.add_argument("agent", type=Path, metavar="AGENT")
    add_seed(ride)
    _rides(ride, 100)
    _course(ride)

    job = "repeat a published experiment over many seeds"
    experiment = add_command(commands, "experiment", "bicycle:experiment", job)
    experiment.add_argument("name", choices=["annealing", "shaping", "disturbance"])
    _runs(experiment, fewest=5, default=20)
    _page(experiment, "NAME")

    _play(add_command(commands, "play", "bicycle:play", "ride, or watch and push an agent, in 3D"))

    compare = add_command(commands, "compare", "bicycle:compare", "set your ride beside an agent's")
    compare.add_argument("ride", type=Path, metavar="RIDE")
    compare.add_argument("agent", type=Path, metavar="AGENT")
    _page(compare, "compare")

    check = add_command(commands, "check", "bicycle:check", "hold the models to published figures")
    meaning = "steps of the authors' simulator"
    check.add_argument("trajectory", type=Path, nargs="?", metavar="FILE.csv", help=meaning)


def _sarsa(command: Parser, task: str) -> None:
    command.set_defaults(task=task, goal=None, keep_going=task == "shaped")
    command.set_defaults(weight=HEADING_WEIGHT, cross=0.0)
    _runs(command, fewest=1, default=1)
    meaning = "the most learning episodes"
    command.add_argument("--episodes", type=between(int, 1, 100_000), metavar="N", help=meaning)
    meaning = "the episodes in which the learning rate falls by e, or 0 to hold it"
    command.add_argument("--annealing", type=between(int, 0, 10**6), metavar="N", help=meaning)
    meaning = "the share of random actions (default: %(default)s)"
    command.add_argument("--epsilon", type=between(float, 0, 1), default=EPSILON, help=meaning)
    if task == "shaped":
        weight = between(float, 0, 1000)
        command.add_argument("--weight", type=weight, metavar="C", help="of heading")
        command.add_argument("--cross", type=weight, help="of tilt times heading")
    else:
        command.add_argument("--keep-going", action="store_true", help="after the first success")
    _course(command, goal=task != "balance")
    _results(command, task)


def _play(play: Parser) -> None:
    rider = play.add_mutually_exclusive_group()
    rider.add_argument("agent", type=Path, nargs="?", metavar="AGENT", help="default: you ride")
    rider.add_argument("--record", type=Path, metavar="RIDE", help="save your best ride")
    meaning = "yours (default: balance, or goto if there is a --goal)"
    play.add_argument("--task", choices=[*LESSONS, "kilometre"], help=meaning)
    meaning = "watch the agent's training, from its first checkpoint"
    play.add_argument("--checkpoints", action="store_true", help=meaning)
    meaning = f"of real time (default: {YOUR_PACE} for you, 1 for an agent)"
    pace = between(float, SLOWEST_PACE, FASTEST_PACE)
    play.add_argument("--pace", type=pace, metavar="SHARE", help=meaning)
    add_seed(play)
    _course(play)


def _course(command: Parser, goal: bool = True) -> None:
    meaning = "the Whipple bicycle at this speed (default: Randløv and Alstrøm's)"
    command.add_argument("--whipple", type=between(float, 0.5, 15), metavar="M/S", help=meaning)
    if goal:
        metres, meaning = between(float, -1000, 1000), "metres right of the start, and ahead"
        command.add_argument("--goal", type=metres, nargs=2, metavar=("X", "Y"), help=meaning)


def _runs(command: Parser, fewest: int, default: int) -> None:
    add_seed(command)
    meaning = "one for each seed from --seed on (default: %(default)s)"
    count = between(int, fewest, 1000)
    command.add_argument("--runs", type=count, default=default, metavar="N", help=meaning)


def _rides(command: Parser, default: int) -> None:
    count, meaning = between(int, 1, 100_000), "on fresh noise (default: %(default)s)"
    command.add_argument("--rides", type=count, default=default, metavar="N", help=meaning)


def _results(command: Parser, name: str) -> None:
    command.add_argument("-o", "--output", type=Path, metavar="AGENT", help="save the first agent")
    _page(command, name)


def _page(command: Parser, name: str) -> None:
    meaning = f"where to draw (default: bicycle-{name}.html)"
    command.set_defaults(name=name)
    command.add_argument("--page", type=Path, metavar="FILE.html", help=meaning)

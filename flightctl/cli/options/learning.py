"""identify, train and learn."""

from pathlib import Path

from flightctl.cli.options.common import (
    Commands,
    Parser,
    add_cluster,
    add_command,
    add_config,
    add_output,
    add_search,
)


def add(commands: Commands) -> None:
    identify = add_command(
        commands, "identify", "learning:identify", "learn a model from flight logs"
    )
    _logs(identify, "MODEL")

    train = add_command(commands, "train", "learning:train", "search for a policy on a model")
    train.add_argument("model", type=Path, metavar="MODEL")
    add_output(train, "POLICY")
    _training(train)

    learn = add_command(commands, "learn", "learning:learn", "identify, then train")
    _logs(learn, "POLICY")
    learn.add_argument("--model", type=Path, help="also write the model to this file")
    _training(learn)


def add_optimiser(command: Parser) -> None:
    command.add_argument("--optimiser", choices=["cma", "random-walk", "gradient"], default="cma")


def _logs(command: Parser, kind: str) -> None:
    command.add_argument("logs", type=Path, nargs="+", metavar="LOG")
    add_output(command, kind)
    meaning = "judge the model on this flight (default: on a held-out quarter)"
    command.add_argument(
        "--test", type=Path, action="append", default=[], metavar="LOG", help=meaning
    )
    command.add_argument("--report", type=Path, metavar="FILE.html", help="the validation report")
    meaning = "learn from the raw sensors, smoothed, in place of the autopilot's estimate"
    command.add_argument("--smooth", action="store_true", help=meaning)
    add_config(command)


def _training(command: Parser) -> None:
    add_search(command)
    add_optimiser(command)
    add_cluster(command)
    meaning = "paper: the published network alone"
    command.add_argument("--policy-class", choices=["full", "paper"], default="full", help=meaning)
    command.add_argument(
        "--start", type=Path, metavar="POLICY", help="go on from an earlier policy"
    )

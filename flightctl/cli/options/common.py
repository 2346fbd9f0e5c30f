"""Options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, _SubParsersAction
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn, TypeAlias

from flightctl.defaults import DEFAULT_BAUD, EVALUATIONS


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


Commands: TypeAlias = "_SubParsersAction[Parser]"


def between(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= (value := kind(text)) <= high:
            raise ArgumentTypeError(f"{text} is not between {low:g} and {high:g}")
        return value

    return number


def add_command(commands: Commands, name: str, run: str, job: str) -> Parser:
    """`run` names a module of `flightctl.cli` and its function."""
    command = commands.add_parser(name, help=job, description=f"{job[0].upper()}{job[1:]}.")
    command.set_defaults(run=run)
    command.add_argument("--json", action="store_true", help="print results as JSON")
    return command


def add_output(command: Parser, kind: str) -> None:
    command.add_argument("-o", "--output", type=Path, required=True, metavar=kind)


def add_config(command: Parser) -> None:
    command.add_argument("--config", type=Path, help="a TOML file of aircraft settings")


def add_baud(command: Parser) -> None:
    rate = between(int, 9600, 20_000_000)
    command.add_argument("--baud", type=rate, default=DEFAULT_BAUD, help="default: %(default)s")


def add_seed(command: Parser) -> None:
    command.add_argument("--seed", type=between(int, 0, 2**32), default=0)


def add_search(command: Parser, evaluations: int = EVALUATIONS) -> None:
    add_seed(command)
    count = between(int, 1, 10_000_000)
    meaning = "how many policies to try (default: %(default)s)"
    command.add_argument(
        "--evaluations", type=count, default=evaluations, metavar="N", help=meaning
    )


def add_weather(command: Parser) -> None:
    command.add_argument("--wind", type=between(float, 0, 30), default=0.0, metavar="M/S")
    meaning = "one sigma (default: %(default)s)"
    command.add_argument(
        "--gusts", type=between(float, 0, 10), default=0.6, metavar="M/S", help=meaning
    )
    add_seed(command)


def add_cluster(command: Parser) -> None:
    meaning = "share the work out through this dask scheduler (default: this machine's cores)"
    command.add_argument("--cluster", metavar="ADDRESS", help=meaning)


def add_maneuver(command: Parser) -> None:
    meaning = "hover, triangle, nose-in-circle, rectangle, or a .toml, .plan or .waypoints file"
    command.add_argument("--maneuver", default="hover", metavar="NAME|FILE", help=meaning)
    command.add_argument("--size", type=between(float, 0.1, 20), default=1.0, help="scale the path")
    command.add_argument("--speed", type=between(float, 0.1, 50), metavar="M/S")


def add_seconds(command: Parser, default: float | None, meaning: str) -> None:
    command.add_argument("--seconds", type=between(float, 1, 3600), default=default, help=meaning)

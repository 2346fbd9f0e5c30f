"""The command line. This imports nothing heavy, so that help is instant."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, _SubParsersAction
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def between(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= (value := kind(text)) <= high:
            raise ArgumentTypeError(f"{text} is not between {low:g} and {high:g}")
        return value

    return number


def build_parser() -> Parser:
    parser = Parser(
        prog="flightctl", description="Learn a helicopter from a flight log, and fly it."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    demo = _command(commands, "demo", "demo:demo", "the whole story on the built-in R-50")
    demo.add_argument("--out", type=Path, default=Path("flightctl-demo"), metavar="DIR")
    _seconds(demo, 60.0, "how long the hover is measured, after 10 s to settle")
    _search(demo)

    record = _command(commands, "record", "record:record", "log a piloted flight to learn from")
    _port(record)
    _output(record, "LOG")
    _seconds(record, None, "stop after this long (default: at Ctrl-C)")

    identify = _command(commands, "identify", "learning:identify", "learn a model from flight logs")
    _logs(identify, "MODEL")

    train = _command(commands, "train", "learning:train", "search for a policy on a model")
    train.add_argument("model", type=Path, metavar="MODEL")
    _output(train, "POLICY")
    _training(train)

    learn = _command(commands, "learn", "learning:learn", "identify, then train")
    _logs(learn, "POLICY")
    learn.add_argument("--model", type=Path, help="also write the model to this file")
    _training(learn)

    fly = _command(commands, "fly", "fly:fly", "the 50 Hz runtime")
    _port(fly)
    fly.add_argument("--policy", type=Path, required=True)
    _maneuver(fly)
    fly.add_argument("--log", type=Path, help="default: flight-DATE-TIME.tlog")

    experiments = _command(
        commands, "experiments", "experiments:experiments", "draw the published experiments again"
    )
    experiments.add_argument(
        "-o", "--output", type=Path, default=Path("experiments.html"), metavar="FILE.html"
    )
    _search(experiments)

    benchmark = _command(
        commands,
        "benchmark",
        "benchmark:benchmark",
        "the Reinforcement Learning Competition's hover",
    )
    _search(benchmark, evaluations=8000)
    _optimiser(benchmark)

    hil = commands.add_parser("hil", help="the hardware-in-the-loop bench")
    _bench(hil.add_subparsers(required=True, metavar="COMMAND"))
    return parser


def _bench(commands: _SubParsersAction[Parser]) -> None:
    serve = _command(commands, "serve", "bench:serve", "be the helicopter at the end of a line")
    serve.add_argument("--port", help="default: a new pseudo-terminal")
    _baud(serve)
    _world(serve)
    _maneuver(serve)
    _seconds(serve, None, "drop the switch after 10 s to settle and this long, and exit")

    run = _command(commands, "run", "bench:run", "run scenarios against the runtime, in lockstep")
    run.add_argument("scenarios", nargs="*", metavar="SCENARIO", help="a name or a TOML file")
    run.add_argument("--model", type=Path, help="the aircraft (default: the R-50)")
    run.add_argument("--policy", type=Path, help="default: learned from the scripted pilot's log")

    log = _command(
        commands, "log", "bench:log", "log an identification flight by the scripted pilot"
    )
    _output(log, "LOG")
    _world(log)
    _seconds(log, 339.0, "the length of the flight")


def _command(commands: _SubParsersAction[Parser], name: str, run: str, job: str) -> Parser:
    command = commands.add_parser(name, help=job, description=f"{job[0].upper()}{job[1:]}.")
    command.set_defaults(run=run)
    command.add_argument("--json", action="store_true", help="print results as JSON")
    return command


def _port(command: Parser) -> None:
    command.add_argument("port", metavar="PORT", help="a device, or udp:, udpout: or tcp:HOST:PORT")
    _baud(command)
    _config(command)


def _output(command: Parser, kind: str) -> None:
    command.add_argument("-o", "--output", type=Path, required=True, metavar=kind)


def _logs(command: Parser, kind: str) -> None:
    command.add_argument("logs", type=Path, nargs="+", metavar="LOG")
    _output(command, kind)
    meaning = "judge the model on this flight (default: on a held-out quarter)"
    command.add_argument(
        "--test", type=Path, action="append", default=[], metavar="LOG", help=meaning
    )
    command.add_argument("--report", type=Path, metavar="FILE.html", help="the validation report")
    _config(command)


def _config(command: Parser) -> None:
    command.add_argument("--config", type=Path, help="a TOML file of aircraft settings")


def _baud(command: Parser) -> None:
    rate = between(int, 9600, 20_000_000)
    command.add_argument("--baud", type=rate, default=921_600, help="default: %(default)s")


def _seed(command: Parser) -> None:
    command.add_argument("--seed", type=between(int, 0, 2**32), default=0)


def _search(command: Parser, evaluations: int = 12_000) -> None:
    _seed(command)
    count = between(int, 1, 10_000_000)
    meaning = "how many policies to try (default: %(default)s)"
    command.add_argument(
        "--evaluations", type=count, default=evaluations, metavar="N", help=meaning
    )


def _optimiser(command: Parser) -> None:
    command.add_argument("--optimiser", choices=["cma", "random-walk", "gradient"], default="cma")


def _training(command: Parser) -> None:
    _search(command)
    _optimiser(command)
    meaning = "paper: the published network alone"
    command.add_argument("--policy-class", choices=["full", "paper"], default="full", help=meaning)
    command.add_argument(
        "--start", type=Path, metavar="POLICY", help="go on from an earlier policy"
    )


def _maneuver(command: Parser) -> None:
    meaning = "hover, triangle, nose-in-circle, rectangle, or a .toml, .plan or .waypoints file"
    command.add_argument("--maneuver", default="hover", metavar="NAME|FILE", help=meaning)
    command.add_argument("--size", type=between(float, 0.1, 20), default=1.0, help="scale the path")
    command.add_argument("--speed", type=between(float, 0.1, 50), metavar="M/S")


def _seconds(command: Parser, default: float | None, meaning: str) -> None:
    command.add_argument("--seconds", type=between(float, 1, 3600), default=default, help=meaning)


def _world(command: Parser) -> None:
    aircraft = command.add_mutually_exclusive_group()
    aircraft.add_argument("--model", type=Path, help="the aircraft (default: the R-50)")
    aircraft.add_argument("--scenario", help="take the aircraft from this scenario")
    command.add_argument("--wind", type=between(float, 0, 30), default=0.0, metavar="M/S")
    meaning = "one sigma (default: %(default)s)"
    command.add_argument(
        "--gusts", type=between(float, 0, 10), default=0.6, metavar="M/S", help=meaning
    )
    _seed(command)

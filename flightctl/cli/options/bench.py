"""hil serve, hil run, hil list and hil log."""

from pathlib import Path

from flightctl.cli.options import physics
from flightctl.cli.options.common import (
    Commands,
    Parser,
    add_baud,
    add_cluster,
    add_command,
    add_maneuver,
    add_output,
    add_seconds,
    add_seed,
    add_weather,
    between,
)
from flightctl.defaults import PILOTED_S

STATION = "udpout:127.0.0.1:14550"


def add(parent: Commands) -> None:
    hil = parent.add_parser("hil", help="the hardware-in-the-loop bench")
    commands = hil.add_subparsers(required=True, metavar="COMMAND")
    _serve(add_command(commands, "serve", "bench:serve", "be the helicopter at the end of a line"))
    _run(add_command(commands, "run", "suite:run", "run scenarios against the runtime"))
    add_command(commands, "list", "suite:list_shipped", "list the shipped scenarios")
    log = add_command(commands, "log", "bench:log", "log a scripted identification flight")
    add_output(log, "LOG")
    _world(log, "take the aircraft from this scenario")
    add_seconds(log, PILOTED_S, "the length of the flight")
    physics.add(commands)


def _serve(serve: Parser) -> None:
    serve.add_argument("--port", help="default: a new pseudo-terminal")
    add_baud(serve)
    _world(serve, "take the aircraft, and any faults, from this scenario")
    serve.add_argument("--policy", type=Path, help="report the calibration that it was learned in")
    add_maneuver(serve)
    add_seconds(serve, None, "end a hover after 10 s to settle and this long")
    meaning = f"be a vehicle to a ground station (default: {STATION})"
    serve.add_argument("--gcs", nargs="?", const=STATION, metavar="PORT", help=meaning)
    meaning = "take the switch, and faults, from the keyboard"
    serve.add_argument("--keys", action="store_true", help=meaning)


def _run(run: Parser) -> None:
    meaning = "a TOML file, a folder, or a shipped name or group (default: the acceptance suite)"
    run.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=meaning)
    _aircraft(run)
    run.add_argument("--policy", type=Path, help="default: learned from the scripted pilot's log")
    meaning = "start `fly` on a pseudo-terminal (default: lockstep)"
    run.add_argument("--real-time", action="store_true", help=meaning)
    run.add_argument("--port", help="in real time, against a `fly` that runs at its other end")
    add_baud(run)
    run.add_argument("--junit", type=Path, metavar="FILE", help="also write JUnit XML")
    logs = run.add_mutually_exclusive_group()
    logs.add_argument("--logs", type=Path, metavar="DIR", help="default: bench-DATE-TIME")
    logs.add_argument("--no-logs", action="store_true", help="write no flight logs")
    meaning = "how many flights at once (default: by the cores)"
    run.add_argument("--jobs", type=between(int, 1, 1024), metavar="N", help=meaning)
    meaning = "fly N random variations of the scenarios, one for each seed from --seed on"
    run.add_argument("--campaign", type=between(int, 1, 100_000), metavar="N", help=meaning)
    add_seed(run)
    add_cluster(run)
    run.add_argument("--seconds", type=between(float, 60, 1e6), help="the length of `soak`")


def _aircraft(command: Parser) -> None:
    aircraft = command.add_mutually_exclusive_group()
    aircraft.add_argument("--model", type=Path, help="the aircraft (default: the R-50)")
    meaning = "ah1s, or a class of your own"
    aircraft.add_argument("--aircraft", metavar="FILE.py:CLASS", help=meaning)
    meaning = "one of the model's logs: with all, its regression is solved afresh at each step"
    command.add_argument("--exact", type=Path, action="append", metavar="LOG", help=meaning)
    command.add_argument("--config", type=Path, help="the settings that those logs are read with")


def _world(command: Parser, of_scenario: str) -> None:
    _aircraft(command)
    command.add_argument("--scenario", help=of_scenario)
    add_weather(command)

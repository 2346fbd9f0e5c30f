"""hil serve, hil run and hil log."""

from pathlib import Path

from flightctl.cli.options.common import (
    Commands,
    Parser,
    add_baud,
    add_command,
    add_maneuver,
    add_output,
    add_seconds,
    add_seed,
    between,
)


def add(parent: Commands) -> None:
    hil = parent.add_parser("hil", help="the hardware-in-the-loop bench")
    commands = hil.add_subparsers(required=True, metavar="COMMAND")

    serve = add_command(commands, "serve", "bench:serve", "be the helicopter at the end of a line")
    serve.add_argument("--port", help="default: a new pseudo-terminal")
    add_baud(serve)
    _world(serve)
    add_maneuver(serve)
    add_seconds(serve, None, "drop the switch after 10 s to settle and this long, and exit")

    run = add_command(
        commands, "run", "bench:run", "run scenarios against the runtime, in lockstep"
    )
    run.add_argument("scenarios", nargs="*", metavar="SCENARIO", help="a name or a TOML file")
    run.add_argument("--model", type=Path, help="the aircraft (default: the R-50)")
    run.add_argument("--policy", type=Path, help="default: learned from the scripted pilot's log")

    log = add_command(
        commands, "log", "bench:log", "log an identification flight by the scripted pilot"
    )
    add_output(log, "LOG")
    _world(log)
    add_seconds(log, 339.0, "the length of the flight")


def _world(command: Parser) -> None:
    aircraft = command.add_mutually_exclusive_group()
    aircraft.add_argument("--model", type=Path, help="the aircraft (default: the R-50)")
    aircraft.add_argument("--scenario", help="take the aircraft from this scenario")
    command.add_argument("--wind", type=between(float, 0, 30), default=0.0, metavar="M/S")
    meaning = "one sigma (default: %(default)s)"
    command.add_argument(
        "--gusts", type=between(float, 0, 10), default=0.6, metavar="M/S", help=meaning
    )
    add_seed(command)

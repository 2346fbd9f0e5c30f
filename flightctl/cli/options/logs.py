"""replay, report, export and estimate."""

from pathlib import Path

from flightctl.cli.options.common import (
    Commands,
    Parser,
    add_baud,
    add_command,
    add_config,
    add_output,
    between,
)


def add(commands: Commands) -> None:
    replay = _command(commands, "replay", "run a log through the flight core again")
    what_if = replay.add_argument_group("what if")
    what_if.add_argument("--policy", type=Path, help="show what this policy would have commanded")
    what_if.add_argument("--maneuver", metavar="NAME|FILE", help="default: as flown, or hover")
    meaning = "fly on in the policy's model, under the disturbances of that flight"
    what_if.add_argument("--closed-loop", action="store_true", help=meaning)
    what_if.add_argument("--model", type=Path, help="close the loop on this model instead")
    what_if.add_argument("-o", "--output", type=Path, metavar="FILE.html|FILE.csv")
    seconds = between(float, -1e11, 1e11)
    for option, name in ("--from", "start_s"), ("--to", "end_s"):
        meaning = "on the report's time axis, for a what-if or a port"
        replay.add_argument(option, dest=name, type=seconds, metavar="S", help=meaning)
    playing = replay.add_argument_group("playing")
    playing.add_argument("--port", help="play the aircraft's messages to a device, udpout: or tcp:")
    meaning = "times the log's own (default: 1)"
    playing.add_argument("--pace", type=between(float, 0.01, 1000), default=1.0, help=meaning)
    add_baud(replay)

    report = _command(commands, "report", "review a flight")
    add_output(report, "FILE.html")
    report.add_argument("other", nargs="?", type=Path, metavar="OTHER", help="a log to overlay")
    meaning = "whose forecasts to show (default: that of the policy that flew)"
    report.add_argument("--model", type=Path, help=meaning)

    export = _command(commands, "export", "a log as a table")
    add_output(export, "FILE.csv|FILE.mcap")
    export.add_argument("--message", metavar="NAME", help="every field of one message instead")

    estimate = _command(commands, "estimate", "run the Kalman filter over a log's raw sensors")
    add_output(estimate, "FILE.csv")
    meaning = "add a backward pass, so that each state draws on the whole log"
    estimate.add_argument("--smooth", action="store_true", help=meaning)


def _command(commands: Commands, name: str, job: str) -> Parser:
    command = add_command(commands, name, f"{name}:{name}", job)
    command.add_argument("log", type=Path, metavar="LOG")
    add_config(command)
    return command

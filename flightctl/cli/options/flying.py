"""record and fly."""

from pathlib import Path

from flightctl.cli.options.common import (
    Commands,
    Parser,
    add_baud,
    add_command,
    add_config,
    add_maneuver,
    add_output,
    add_seconds,
    between,
)


def add(commands: Commands) -> None:
    record = add_command(commands, "record", "record:record", "log a piloted flight to learn from")
    _aboard(record)
    add_output(record, "LOG")
    add_seconds(record, None, "stop after this long (default: at Ctrl-C)")

    fly = add_command(commands, "fly", "fly:fly", "the 50 Hz runtime")
    _aboard(fly)
    fly.add_argument("--policy", type=Path, required=True)
    add_maneuver(fly)
    fly.add_argument("--log", type=Path, help="default: flight-DATE-TIME.tlog")
    fly.add_argument("--shadow", action="store_true", help="compute and log commands; send none")
    meaning = "whose state estimate to fly on (default: %(default)s)"
    choices = "autopilot", "own"
    fly.add_argument(
        "--estimator", type=str.lower, choices=choices, default="autopilot", help=meaning
    )
    meaning = "run both estimators, and hand back if they disagree"
    fly.add_argument("--cross-check", action="store_true", help=meaning)
    meaning = "send telemetry to a ground station over UDP (default host: 127.0.0.1)"
    fly.add_argument("--forward", metavar="[HOST:]PORT", help=meaning)


def _aboard(command: Parser) -> None:
    command.add_argument("port", metavar="PORT", help="a device, or udp:, udpout: or tcp:HOST:PORT")
    add_baud(command)
    add_config(command)
    meaning = "sign and verify every frame with this MAVLink 2 key or passphrase"
    command.add_argument("--signing-key", type=Path, metavar="FILE", help=meaning)
    size = between(float, 0.01, 10_000_000)
    meaning = "past this size, begin a new, dated log once the aircraft is not flying"
    command.add_argument("--rotate", type=size, metavar="MB", help=meaning)
    meaning = "rotate, and delete the oldest dated logs beyond this total (default: delete none)"
    command.add_argument("--keep", type=size, metavar="MB", help=meaning)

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
)


def add(commands: Commands) -> None:
    record = add_command(commands, "record", "record:record", "log a piloted flight to learn from")
    _port(record)
    add_output(record, "LOG")
    add_seconds(record, None, "stop after this long (default: at Ctrl-C)")

    fly = add_command(commands, "fly", "fly:fly", "the 50 Hz runtime")
    _port(fly)
    fly.add_argument("--policy", type=Path, required=True)
    add_maneuver(fly)
    fly.add_argument("--log", type=Path, help="default: flight-DATE-TIME.tlog")


def _port(command: Parser) -> None:
    command.add_argument("port", metavar="PORT", help="a device, or udp:, udpout: or tcp:HOST:PORT")
    add_baud(command)
    add_config(command)

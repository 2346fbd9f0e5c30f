"""hil physics."""

from pathlib import Path

from flightctl.cli.options.common import Commands, add_command, add_weather, between


def add(commands: Commands) -> None:
    job = "be the physics of ArduPilot's simulator, through its JSON interface"
    physics = add_command(commands, "physics", "physics:serve", job)
    physics.add_argument("--model", type=Path, help="the aircraft (default: the R-50)")
    meaning = "the UDP port, or 0 for a free one (default: %(default)s)"
    physics.add_argument("--port", type=between(int, 0, 65535), default=9002, help=meaning)
    physics.add_argument("--host", default="127.0.0.1", help="listen here (default: %(default)s)")
    add_weather(physics)

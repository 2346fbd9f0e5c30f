"""The command line."""

from flightctl.cli.options import bench, bicycle, demo, flying, learning, logs, studies
from flightctl.cli.options.common import Parser


def build_parser() -> Parser:
    parser = Parser(
        prog="flightctl", description="Learn a helicopter from a flight log, and fly it."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for group in demo, flying, learning, logs, bench, studies, bicycle:
        group.add(commands)
    return parser

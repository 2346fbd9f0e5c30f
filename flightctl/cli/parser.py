"""The command line."""

from argparse import Action, ArgumentParser

from flightctl.cli.options import bench, bicycle, demo, flying, learning, logs, studies
from flightctl.cli.options.common import Parser


class Version(Action):
    """argparse's own needs the number beforehand, and finding it would slow every command."""

    def __call__(self, parser: ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(parser.prog, version("flightctl-heli"))
        parser.exit()


def build_parser() -> Parser:
    parser = Parser(
        prog="flightctl", description="Learn a helicopter from a flight log, and fly it."
    )
    parser.add_argument("--version", action=Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for group in demo, flying, learning, logs, bench, studies, bicycle:
        group.add(commands)
    return parser

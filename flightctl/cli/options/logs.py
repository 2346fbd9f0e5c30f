"""replay, report and export."""

from pathlib import Path

from flightctl.cli.options.common import (
    Commands,
    add_command,
    add_output,
)


def add(commands: Commands) -> None:
    export = add_command(commands, "export", "export:export", "a log as a table")
    export.add_argument("log", type=Path, metavar="LOG")
    add_output(export, "FILE.csv")

"""demo."""

from pathlib import Path

from flightctl.cli.options.common import (
    Commands,
    add_command,
    add_search,
    add_seconds,
)


def add(commands: Commands) -> None:
    demo = add_command(commands, "demo", "demo:demo", "the whole story on the built-in R-50")
    demo.add_argument("--out", type=Path, default=Path("flightctl-demo"), metavar="DIR")
    add_seconds(demo, 60.0, "how long the hover is measured, after 10 s to settle")
    add_search(demo)

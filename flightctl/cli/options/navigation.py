"""estimate."""

from pathlib import Path

from flightctl.cli.options.common import Commands, add_command, add_config, add_output


def add(commands: Commands) -> None:
    job = "run the Kalman filter over a log's raw sensors"
    estimate = add_command(commands, "estimate", "estimate:estimate", job)
    estimate.add_argument("log", type=Path, metavar="LOG")
    add_output(estimate, "FILE.csv")
    meaning = "add a backward pass, so that each state draws on the whole log"
    estimate.add_argument("--smooth", action="store_true", help=meaning)
    add_config(estimate)

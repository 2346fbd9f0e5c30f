"""Parses the command line, runs one command, and turns its outcome into an exit code."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from flightctl.cli.parser import build_parser
from flightctl.cli.terminal import note
from flightctl.errors import InputError

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    # Our matrices are small. Idle BLAS threads would spin against the search's own, and their
    # number would change the rounding, and with it the policy that a seed gives.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    module, function = arguments.run.split(":")
    try:
        passed = getattr(import_module(f"flightctl.cli.{module}"), function)(arguments)
    except InputError as error:
        note(f"flightctl: {error}")
        return 2
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # The reader has gone, and Python must not flush to it again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return 0 if passed else 1

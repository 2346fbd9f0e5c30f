"""Time flightctl beside its peers. Figures are medians, with the lowest and highest run."""

import os
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

from tools.benchmarks.rows import ROOT

PARTS = "simulator", "loop", "commands", "logs", "cluster"


def main() -> None:
    parser = ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    arguments = parser.parse_args()
    if not arguments.data.is_dir() and {"commands", "logs"}.intersection(arguments.only):
        parser.error(f"{arguments.data} is absent: give the folder of sample logs with --data")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # As the commands set it.
    for part in arguments.only:
        for row in import_module(f"tools.benchmarks.{part}").rows(arguments.data, arguments.runs):
            print(row, flush=True)


if __name__ == "__main__":
    main()

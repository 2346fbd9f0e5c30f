"""One line of the results: some runs of ours, and as many of a peer's between them."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
POLICY, MODEL = (ROOT / "tests" / "released" / "1" / f"{name}.json" for name in ("policy", "model"))


class Row(NamedTuple):
    what: str
    unit: str
    ours: Sequence[float]
    peer: str = ""
    theirs: Sequence[float] = ()
    rate: bool = False  # Whether more is better.

    def __str__(self) -> str:
        line = f"{self.what:44}{_spread(self.ours)} {self.unit}"
        if not self.theirs:
            return f"{line}; {self.peer}" if self.peer else line
        pairs = zip(self.ours, self.theirs, strict=True)
        ratios = [ours / theirs if self.rate else theirs / ours for ours, theirs in pairs]
        return f"{line}; {self.peer} {_spread(self.theirs)}; {_spread(ratios)} times as fast"


def _spread(values: Sequence[float]) -> str:
    middle, low, high = (f"{float(f'{pick(values):.3g}'):g}" for pick in (median, min, max))
    return middle if low == high else f"{middle} ({low} to {high})"


def python_s(*arguments: object, **environment: str) -> float:
    """The wall time of a fresh interpreter, which must succeed."""
    command, started_s = [sys.executable, *map(str, arguments)], time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - started_s

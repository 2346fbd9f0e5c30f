"""Each command as a user runs it, from a fresh interpreter, on a small and a large input."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from tools.benchmarks.rows import MODEL, POLICY, Row, python_s

# What a user has without us: pymavlink's loop, doing nothing with what it reads.
READ = """
import sys
from pymavlink import mavutil
log = mavutil.mavlink_connection(sys.argv[1])
while log.recv_msg():
    pass
"""


def rows(data: Path, runs: int) -> Iterator[Row]:
    def timed(what: str, *words: object, beside: Path | None = None, cold: bool = False) -> Row:
        ours, theirs = [], []
        for _ in range(runs):
            with tempfile.TemporaryDirectory() as out:
                cache = {"NUMBA_CACHE_DIR": out} if cold else {}
                command = (str(word).replace("OUT", out) for word in words)
                ours.append(python_s("-m", "flightctl", *command, **cache))
            theirs += [python_s("-c", READ, beside)] if beside else []
        return Row(what, "s", ours, "pymavlink's bare read" * bool(beside), theirs)

    short, long = (data / "ardupilot-heli" / f"rate_{name}.tlog" for name in ("short", "long"))
    yield timed("--help", "--help")
    yield timed("identify, 140 s", "identify", short, "-o", "OUT/model.json")
    yield timed("identify, 340 s", "identify", long, "-o", "OUT/model.json")
    yield timed("train, the R-50", "train", MODEL, "-o", "OUT/policy.json")
    yield timed("learn, 340 s", "learn", long, "-o", "OUT/policy.json")
    yield timed("learn, 340 s, cold cache", "learn", long, "-o", "OUT/policy.json", cold=True)
    with tempfile.TemporaryDirectory() as folder:
        (large := Path(folder, "large.tlog")).write_bytes(long.read_bytes() * 10)
        for log, size in (short, "140 s"), (large, "3400 s"):
            for command, suffix in ("export", "csv"), ("report", "html"), ("estimate", "csv"):
                yield timed(f"{command}, {size}", command, log, "-o", f"OUT/a.{suffix}", beside=log)
        for seconds in 60, 600:
            flight = "hil", "run", "soak", f"--seconds={seconds}", f"--policy={POLICY}"
            yield timed(f"hil run, {seconds} s of figures", *flight, "--no-logs")
            python_s("-m", "flightctl", *flight, f"--logs={folder}/{seconds}")
            yield timed(f"replay, {seconds} s", "replay", *Path(folder, str(seconds)).iterdir())
    yield timed("hil log, 339 s", "hil", "log", "-o", "OUT/piloted.tlog")
    yield timed("bicycle balance", "bicycle", "balance", "--page", "OUT/page.html")

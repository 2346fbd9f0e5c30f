"""The readers beside pymavlink's message loop, the speed of replay, and reports of two hours.

Times are of the processor, so a busy machine changes them little. Long logs repeat a flight.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from pymavlink import mavutil

from flightctl.control.policy import read_policy
from flightctl.logs.formats.dataflash import MAGIC
from flightctl.logs.read import read_log
from flightctl.logs.recording import Entry, Recorder
from flightctl.logs.replay import replay
from flightctl.paths.maneuver import choose
from flightctl.runtime.calls import Call
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.setup import Setup
from flightctl.settings import Settings
from hil.aircraft.hangar import hangar_of
from hil.aircraft.noise import LIGHT_GUSTS
from hil.aircraft.r50 import REFERENCE
from hil.bench.lockstep import lockstep
from hil.bench.trial import Trial
from hil.bench.world import World
from tools.benchmarks.rows import POLICY, Row

TWO_HOURS_S = 7200
TLOG, BIN = "ardupilot-heli/raw_long.tlog", "ardupilot-heli/raw_short.bin"
SAMPLES = TLOG, "formats/plane_v1.tlog", BIN, "formats/copter31_mechanical_fail.log"


def rows(data: Path, runs: int) -> Iterator[Row]:
    for name in SAMPLES:
        pairs = [(cpu_s(ours, data / name), cpu_s(pymavlinks, data / name)) for _ in range(runs)]
        ours_s, theirs_s = zip(*pairs, strict=True)
        yield Row(f"read {Path(name).name}", "s", ours_s, "pymavlink", theirs_s)

    for name, estimator in ("hover", "autopilot"), ("rectangle", "own"), ("rectangle", "autopilot"):
        setup = Setup(read_policy(POLICY), plan=choose(name).plan, estimator=estimator)
        trial = Trial(World(hangar_of(REFERENCE), LIGHT_GUSTS, 0), setup.plan)
        calls = [*lockstep(trial, Endpoint(setup))]
        log = recorded(setup, calls, times=1)
        assert replay(log).identical
        paces = [calls[-1].now_s / cpu_s(replay, log) for _ in range(runs)]
        yield Row(f"replay, {name}, {estimator} estimate", "times real time", paces)

    with tempfile.TemporaryDirectory() as folder:
        for name, make in {
            "own.tlog": lambda: recorded(setup, calls, round(TWO_HOURS_S / calls[-1].now_s)),
            "ardupilot.tlog": lambda: (data / TLOG).read_bytes() * 16,
            "ardupilot.bin": lambda: repeated_dataflash(data / BIN),
        }.items():
            size = (path := Path(folder, name)).write_bytes(make())
            took_s, peak_mb = of_command("report", path, "-o", page := Path(folder, "report.html"))
            sizes = f"{peak_mb:.0f} MB of memory, a page of {page.stat().st_size / 1e6:.0f} MB"
            yield Row(f"report, two hours: {name}, {size / 1e6:.0f} MB", "s", [took_s], sizes)
            path.unlink()


def ours(path: Path) -> None:
    for _ in read_log(path, Settings()).values():
        pass


def pymavlinks(path: Path) -> None:
    reader = mavutil.mavlink_connection(str(path))
    while reader.recv_msg():
        pass
    reader.close()


def cpu_s(work: Callable[..., object], argument: object) -> float:
    start_s = time.process_time()
    work(argument)
    return time.process_time() - start_s


def recorded(setup: Setup, calls: list[Call], times: int) -> bytes:
    period_s = calls[-1].now_s + calls[1].now_s
    again = (replace(one, now_s=one.now_s + n * period_s) for n in range(times) for one in calls)
    return Recorder(setup, 1.8e9).encode(Entry(*numbered) for numbered in enumerate(again))


def repeated_dataflash(path: Path) -> bytes:
    """With its clock running on: each record's time follows its header."""
    log = read_log(path, Settings())
    data, time_s = bytearray(log.data[: log.losses[-1].offset]), log["ANG"]["time_s"]
    stamps = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    timed = [log.starts[name] for name in log if log.formats[name].fields[0] == "TimeUS"]
    places, parts = np.concatenate(timed) + len(MAGIC) + 1, []
    for _ in range(round(TWO_HOURS_S / np.ptp(time_s))):
        parts.append(bytes(data))
        stamps[places] += round(1e6 * np.ptp(time_s))
    return b"".join(parts)


def of_command(*arguments: object) -> tuple[float, float]:
    """Its time and its peak memory in MB. getrusage would count this process's memory too."""
    script = (
        "import sys; from flightctl.cli.main import main; assert not main(sys.argv[1:]); "
        "print(next(one for one in open('/proc/self/status') if 'VmHWM' in one))"
    )
    before = os.times()
    printed = subprocess.check_output([sys.executable, "-c", script, *map(str, arguments)])
    return sum(os.times()[2:4]) - sum(before[2:4]), int(printed.split()[-2]) * 1.024e-3

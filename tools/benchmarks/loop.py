"""`fly` beside an empty pymavlink loop and a bare one: state in to command out, from the far end.

All three run at once, each on its own pseudo-terminal, and get the same bytes a few milliseconds
apart. The other two are given the core and the priority that `fly` took for its loop.
"""

import contextlib
import gc
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from flightctl.link.transports import Port
from flightctl.state import STEP_S
from hil.aircraft.hangar import hangar_of
from hil.aircraft.noise import LIGHT_GUSTS
from hil.aircraft.r50 import REFERENCE
from hil.bench.clocks import pseudo_terminal
from hil.bench.trial import Trial
from hil.bench.world import World
from tools.benchmarks.rows import POLICY, Row

RIVALS = {
    "pymavlink": """
import os, sys
os.environ["MAVLINK20"] = "1"
from pymavlink import mavutil
link = mavutil.mavlink_connection(sys.argv[1], baud=921600)
print(flush=True)
while link.recv_match(type="LOCAL_POSITION_NED", blocking=True):
    link.mav.rc_channels_override_send(1, 1, *[1500] * 4, *[65535] * 4)
""",
    "floor": """
import os, select, sys
port = os.open(sys.argv[1], os.O_RDWR)
print(flush=True)
while select.select([port], [], []):
    os.read(port, 65536)
    os.write(port, bytes(30))
""",
}
SLOT_S = STEP_S / 4  # One for each loop, and one for the simulator.
SETTLE_STEPS = 100
FLIGHT_S = 20.0


def start(stack: contextlib.ExitStack, *arguments: object) -> subprocess.Popen[bytes]:
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    stack.enter_context(process)
    stack.callback(process.terminate)
    return process


def start_fly(stack: contextlib.ExitStack) -> tuple[Port, int, float]:
    """Our end of its line, its process, and the time to its first heartbeat."""
    log = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "flight.tlog"
    (port, name), started_s = stack.enter_context(pseudo_terminal()), time.monotonic()
    fly = start(stack, "-m", "flightctl", "fly", name, "--policy", POLICY, "--log", log)
    if not port.read(30.0):
        raise SystemExit("fly did not start")
    return port, fly.pid, time.monotonic() - started_s


def start_rival(stack: contextlib.ExitStack, code: str, loop_pid: int) -> tuple[Port, int]:
    port, name = stack.enter_context(pseudo_terminal())
    rival = start(stack, "-c", code, name)
    assert rival.stdout
    rival.stdout.readline()
    os.sched_setaffinity(rival.pid, os.sched_getaffinity(loop_pid))
    schedule_like(rival.pid, loop_pid)
    return port, rival.pid


def schedule_like(pid: int, other: int) -> None:
    os.sched_setscheduler(pid, os.sched_getscheduler(other), os.sched_getparam(other))


def cpu_s(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def exchange(port: Port, burst: bytes) -> tuple[bytes, float]:
    """All that was said, and how long the answer to this burst took."""
    earlier, sent_s = port.read(0.0), time.perf_counter()
    port.write(burst)
    answer = port.read(STEP_S)
    return earlier + answer, time.perf_counter() - sent_s


def fly_beside_rivals(seconds: float) -> dict[str, float]:
    trial = Trial(World(hangar_of(REFERENCE), LIGHT_GUSTS, 0), hover_s=seconds)
    with contextlib.ExitStack() as stack:
        port, watchdog, _ = start_fly(stack)
        loop = int(Path(f"/proc/{watchdog}/task/{watchdog}/children").read_text())
        ports, pids = {"fly": port}, {"loop": loop, "watchdog": watchdog}
        for name, code in RIVALS.items():
            ports[name], pids[name] = start_rival(stack, code, loop)
        # A real far end is another computer.
        stack.callback(os.sched_setaffinity, 0, cores := os.sched_getaffinity(0))
        os.sched_setaffinity(0, cores - os.sched_getaffinity(loop) or cores)
        stack.callback(schedule_like, 0, os.getppid())
        schedule_like(0, loop)
        gc.freeze()
        times_s: dict[str, list[float]] = {name: [] for name in ports}
        heard, due_s, engaged, names = b"", time.monotonic(), 0, list(ports)
        while engaged < SETTLE_STEPS + seconds / STEP_S:
            burst, due_s = trial.step(heard), due_s + STEP_S
            if trial.over or (engaged and not trial.witness.commanding):
                raise SystemExit(f"fly did not hold the aircraft: {sorted(trial.witness.texts)}")
            if (engaged := engaged + trial.witness.commanding) == SETTLE_STEPS:
                before = time.monotonic(), *map(cpu_s, pids.values())
            for slot, name in enumerate(names):
                time.sleep(max(due_s + slot * SLOT_S - time.monotonic(), 0.0))
                said, taken_s = (
                    exchange(ports[name], burst) if engaged or name == "fly" else (b"", 0)
                )
                heard = said if name == "fly" else heard
                times_s[name] += [taken_s] * (engaged > SETTLE_STEPS)
            if engaged % 25 == 1:  # Each has its turn to follow the simulator's work.
                names = names[1:] + names[:1]
        wall_s, *used_s = np.subtract((time.monotonic(), *map(cpu_s, pids.values())), before)
        pages = int(Path(f"/proc/{loop}/statm").read_text().split()[1])
        figures = {"real_time_priority": float(os.sched_getparam(loop).sched_priority)}
    for name, taken in times_s.items():
        figures[f"{name}_median_us"], figures[f"{name}_p99_us"] = 1e6 * np.percentile(
            taken, (50, 99)
        )
    for name, cpu_used_s in zip(pids, used_s, strict=True):
        figures[f"{name}_cpu_percent"] = 100 * cpu_used_s / wall_s
    return figures | {"loop_resident_mb": pages * os.sysconf("SC_PAGE_SIZE") / 1e6}


def rows(data: Path, runs: int) -> Iterator[Row]:
    starts_s = []
    for _ in range(runs):
        with contextlib.ExitStack() as stack:
            starts_s.append(start_fly(stack)[2])
    yield Row("fly, first heartbeat", "s", starts_s)
    flights = [fly_beside_rivals(FLIGHT_S) for _ in range(runs)]
    found = {name: [flight[name] for flight in flights] for name in flights[0]}
    for kind in "median", "p99":
        for peer in RIVALS:
            ours, theirs = found[f"fly_{kind}_us"], found[f"{peer}_{kind}_us"]
            yield Row(f"fly, state to command, {kind}", "µs", ours, peer, theirs)
    ours, theirs = found["loop_cpu_percent"], found["pymavlink_cpu_percent"]
    yield Row("fly, the loop's share of a core", "%", ours, "pymavlink", theirs)
    yield Row("fly, the watchdog's share of a core", "%", found["watchdog_cpu_percent"])
    yield Row("fly, the loop's resident memory", "MB", found["loop_resident_mb"])
    yield Row("fly, real-time priority", "", found["real_time_priority"])

"""Real-time priority, locked memory and a core of its own, where the system permits them."""

import contextlib
import ctypes
import gc
import os
import resource
import signal
from pathlib import Path

# Both below the kernel's interrupt threads, at 50, which bring us the bytes.
LOOP_PRIORITY, WATCHDOG_PRIORITY = 40, 41
LONGEST_SPIN_US = 100_000
MCL_CURRENT, MADV_COLLAPSE = 1, 25


def lock_memory() -> bool:
    """So that no code is read from the disk in flight. A later allocation must not be refused."""
    return not ctypes.CDLL(None).mlockall(MCL_CURRENT)


def gather_memory() -> None:
    """Into huge pages, from Linux 6.1 on. A step after 20 ms of sleep is mostly cache misses."""
    for mapping in Path("/proc/self/maps").read_bytes().splitlines():
        addresses, rights, _, _, inode, *_ = mapping.split()
        if rights == b"rw-p" and inode == b"0":
            start, end = (int(address, 16) for address in addresses.split(b"-"))
            span = ctypes.c_void_p(start), ctypes.c_size_t(end - start)
            ctypes.CDLL(None).madvise(*span, MADV_COLLAPSE)


def raise_priority(priority: int) -> bool:
    """Of this thread alone: those that it starts are ordinary ones."""
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(priority))
    except OSError:
        return False
    return True


def claim_for_watchdog() -> str | None:
    """A notice of what was refused. The loop has the same rights, and so fares the same."""
    granted = {
        "real-time priority": raise_priority(WATCHDOG_PRIORITY),
        "locked memory": lock_memory(),
    }
    if len(cores := os.sched_getaffinity(0)) > 1:
        os.sched_setaffinity(0, cores - {max(cores)} if granted["real-time priority"] else cores)
    if refused := " or ".join(name for name, given in granted.items() if not given):
        return f"Running without {refused}, so a busy computer may delay a step."
    return None


def claim_for_loop() -> None:
    gc.disable()
    gc.freeze()
    if lock_memory():  # So all of it is resident already.
        gather_memory()
    # Pinned without priority, the loop could not leave a core that another program keeps busy.
    if raise_priority(LOOP_PRIORITY):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        signal.signal(signal.SIGXCPU, _stand_down)
        _limit_spinning()


def tidy() -> None:
    """Between two steps. What was loaded at the start is frozen, so this collects little."""
    gc.collect()
    if os.sched_getscheduler(0) & ~os.SCHED_RESET_ON_FORK != os.SCHED_FIFO and raise_priority(
        LOOP_PRIORITY
    ):
        _limit_spinning()


def _limit_spinning() -> None:
    with contextlib.suppress(ValueError):  # The hard limit is lower still.
        _, hard_us = resource.getrlimit(resource.RLIMIT_RTTIME)
        resource.setrlimit(resource.RLIMIT_RTTIME, (LONGEST_SPIN_US, hard_us))


def _stand_down(*_: object) -> None:
    """On one core a spinning loop would starve whichever thread holds the watchdog's GIL."""
    os.sched_setscheduler(0, os.SCHED_OTHER | os.SCHED_RESET_ON_FORK, os.sched_param(0))

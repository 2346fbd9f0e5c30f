"""The bench's two clocks: lockstep, as fast as it can go, and real time on a port."""

import contextlib
import gc
import io
import os
import time
import tty
from collections.abc import Callable, Iterator, Sequence

from flightctl.host.realtime import LOOP_PRIORITY, raise_priority
from flightctl.link.transports import Port
from flightctl.state import STEP_S
from hil.bench.timing import Timing
from hil.bench.trial import Trial

MOST_BEHIND_S = 1.0


@contextlib.contextmanager
def _punctual() -> Iterator[None]:
    """An autopilot keeps time however busy the computer is. Where permitted, so do we."""
    before = os.sched_getscheduler(0), os.sched_getparam(0)
    raised = raise_priority(LOOP_PRIORITY - 1)
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
        if raised:  # Only the privileged may clear the flag that raising has set.
            os.sched_setscheduler(0, before[0] | os.SCHED_RESET_ON_FORK, before[1])


@_punctual()
def real_time(
    trial: Trial,
    port: Port,
    should_stop: Callable[[], bool],
    attendants: Sequence[Callable[[], None]] = (),
) -> Timing:
    """Each of the `attendants` is called before each step."""
    timing, witness, due_s = Timing(), trial.witness, time.monotonic()

    def listen(until_s: float) -> None:
        while True:
            commands = witness.commands
            data, now_s = port.read(until_s - time.monotonic()), time.monotonic()
            trial.hear(data)
            if witness.commands > commands:
                timing.answered(now_s)
            if now_s >= until_s:
                return

    while not trial.over and not should_stop():
        for attend in attendants:
            attend()
        arrivals = trial.tick()
        if trial.stall_s:
            time.sleep(trial.stall_s)
        now_s = time.monotonic()
        late_s, time_s = now_s - due_s, trial.steps * STEP_S
        timing.step(late_s, now_s, witness.commanding and bool(arrivals), time_s)
        witness.see_lateness(late_s, time_s)
        for after_s, data in arrivals:
            if after_s:
                listen(due_s + after_s)
            port.write(data)
        # An autopilot's clock never stops, so lost time is made up, or its stamps would lag.
        due_s = max(due_s + STEP_S, now_s - MOST_BEHIND_S)
        listen(due_s)
    return timing


@contextlib.contextmanager
def pseudo_terminal() -> Iterator[tuple[Port, str]]:
    """Our end, and the name of the other."""
    ours, theirs = os.openpty()
    # Their end stays open here too, so that ours lives on while the runtime comes and goes.
    with Port(io.FileIO(ours, "r+")) as port, io.FileIO(theirs, "r+"):
        tty.setraw(theirs)
        os.set_blocking(ours, False)
        yield port, os.ttyname(theirs)

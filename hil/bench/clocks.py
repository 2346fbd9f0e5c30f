"""The bench's two clocks: lockstep, as fast as it can go, and real time on a port."""

import contextlib
import io
import itertools
import os
import time
import tty
from collections.abc import Callable, Iterator

from flightctl.link.ports import Port
from flightctl.runtime.calls import Call
from flightctl.runtime.endpoint import Endpoint
from flightctl.state import STEP_S
from hil.bench.trial import Trial


def lockstep(trial: Trial, endpoint: Endpoint) -> Iterator[Call]:
    """The same bytes and the same flight core as on a line, with no line between them."""
    answer = b""
    for step in itertools.count():
        if trial.over:
            return
        call = endpoint.call(endpoint.framer.feed(trial.step(answer)), step * STEP_S)
        answer = b"".join(call.sent)
        yield call


def real_time(trial: Trial, port: Port, should_stop: Callable[[], bool]) -> None:
    due_s = time.monotonic()
    while not trial.over and not should_stop():
        port.write(trial.step(port.read(0.0)))
        # Deadlines are absolute, so the rate holds; but a stall is not made up for in a burst.
        now_s = time.monotonic()
        due_s = max(due_s + STEP_S, now_s)
        time.sleep(due_s - now_s)


@contextlib.contextmanager
def pseudo_terminal() -> Iterator[tuple[Port, str]]:
    """Our end, and the name of the other."""
    ours, theirs = os.openpty()
    # Their end stays open here too, so that ours lives on while the runtime comes and goes.
    with Port(io.FileIO(ours, "r+")) as port, io.FileIO(theirs, "r+"):
        tty.setraw(theirs)
        os.set_blocking(ours, False)
        yield port, os.ttyname(theirs)

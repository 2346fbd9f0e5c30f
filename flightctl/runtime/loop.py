"""The 50 Hz loop. Each new state drives one step, and a timer catches silence."""

import time
from collections.abc import Callable

from flightctl.link.ports import Port
from flightctl.runtime.endpoint import Call, Endpoint

TIMER_S = 0.03


def run(
    endpoint: Endpoint, port: Port, report: Callable[[Call], None], should_stop: Callable[[], bool]
) -> None:
    """Fly until told to stop, and then until the hand-back is over. `report` must not block."""
    started_s = time.monotonic()
    due_s = 0.0
    try:
        while True:
            frames = endpoint.framer.feed(port.read(due_s - (time.monotonic() - started_s)))
            now_s = time.monotonic() - started_s
            if frames or now_s >= due_s:
                call = endpoint.call(frames, now_s, should_stop())
                port.write(b"".join(call.sent))
                report(call)
                if call.stopping and endpoint.core.idle:
                    return
                due_s = now_s + TIMER_S
    finally:
        if not endpoint.core.idle:  # We are failing, and the last command must not outlive us.
            port.write(endpoint.release())

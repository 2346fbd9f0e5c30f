"""The 50 Hz loop. Each new state drives one step, and a timer catches silence."""

import time
from collections.abc import Callable, Iterator

from flightctl.link.framer import Frame, Framer
from flightctl.link.ports import Port
from flightctl.runtime.calls import Call, Signal
from flightctl.runtime.endpoint import Endpoint

TIMER_S = 0.03


def arrivals(port: Port, framer: Framer) -> Iterator[tuple[list[Frame], float]]:
    """Frames as they arrive, or none when the timer runs out, with the time since the start."""
    started_s = time.monotonic()
    due_s = 0.0
    while True:
        frames = framer.feed(port.read(due_s - (time.monotonic() - started_s)))
        now_s = time.monotonic() - started_s
        if frames or now_s >= due_s:
            yield frames, now_s
            due_s = now_s + TIMER_S


def run(
    endpoint: Endpoint, port: Port, report: Callable[[Call], None], should_stop: Callable[[], bool]
) -> None:
    """Fly until told to stop, and then until the hand-back is over. `report` must not block."""
    for frames, now_s in arrivals(port, endpoint.framer):
        call = endpoint.call(frames, now_s, Signal.STOPPING if should_stop() else Signal.NONE)
        port.write(b"".join(call.sent))
        endpoint.core.look_back()
        report(call)
        if call.signals and not endpoint.core.hold:
            return

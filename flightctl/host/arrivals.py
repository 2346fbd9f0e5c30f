"""When a core is called: at each arrival of frames, and on a timer that catches silence."""

import time
from collections.abc import Iterator

from flightctl.link.framer import Frame
from flightctl.link.line import Line

TIMER_S = 0.03


def arrivals(line: Line, origin_s: float) -> Iterator[tuple[list[Frame], float]]:
    """Frames as they arrive, or none when the timer runs out, with the time since an origin."""
    due_s = 0.0
    while True:
        frames = line.read(due_s - time.monotonic())
        now_s = time.monotonic()
        if frames or now_s >= due_s:
            yield frames, now_s - origin_s
            due_s = now_s + TIMER_S

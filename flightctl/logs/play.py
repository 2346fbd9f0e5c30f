"""A log out of a port, at its own pace.

Only what the aircraft sent is played: a command in the log must never reach an autopilot again.
"""

import time
from collections.abc import Callable, Iterator

import numpy as np

from flightctl.link.transports import Port
from flightctl.logs.formats.tlog import REBOOT_GAP_S, Tlog
from flightctl.logs.overview import Overview
from flightctl.logs.series import Span
from flightctl.logs.whatif.standin import StandIn

LOOK_S = 0.05  # How often a long wait looks for a request to stop.
COMMANDING = "COMMAND_LONG", "COMMAND_INT", "SET_", "PARAM_SET", "RC_CHANNELS_OVERRIDE"


def timed_frames(overview: Overview, span_s: Span) -> Iterator[tuple[float, bytes]]:
    """A log that holds no MAVLink is played as an ArduPilot helicopter's state and sticks."""
    if isinstance(log := overview.log, Tlog):
        rows = log.rows(*(name for name in log if not name.startswith(COMMANDING)))
        time_s = log.time_s[rows]
        ours = (log.index["system"][rows] == log.system) & (time_s >= span_s[0])
        rows = rows[ours & (time_s <= span_s[1])]
        return zip(log.time_s[rows], (frame.data for frame in log.frames(rows)), strict=True)
    time_s, states = overview.grid()
    autopilot = StandIn(overview.settings, "ACRO")
    return (
        (time_s[step], frame.data)
        for step in np.flatnonzero((time_s >= span_s[0]) & (time_s <= span_s[1]))
        for frame in autopilot.frames(time_s[step], states[step].tolist())
    )


def play(
    frames: Iterator[tuple[float, bytes]], port: Port, pace: float, should_stop: Callable[[], bool]
) -> int:
    """How many frames were played. Deadlines are absolute, so the pace never drifts."""
    due_s, latest_s, played = time.monotonic(), np.inf, 0
    for time_s, data in frames:
        step_s = time_s - latest_s
        due_s += min(max(step_s, 0.0), REBOOT_GAP_S) / pace
        latest_s = latest_s if -1.0 < step_s < 0 else time_s
        while (wait_s := due_s - time.monotonic()) > 0 and not should_stop():
            port.read(min(wait_s, LOOK_S))  # What a ground station asks is passed over.
        if should_stop():
            break
        port.write(data)
        played += 1
    return played

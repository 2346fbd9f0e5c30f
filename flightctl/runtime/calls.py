"""What goes into the flight core, and what comes out."""

from enum import IntEnum, IntFlag
from typing import NamedTuple

import msgspec

from flightctl.link.checks import Check
from flightctl.link.framer import Frame, Packed
from flightctl.link.messages import Message
from flightctl.link.pulses import Pulses
from flightctl.safety.events import Event

# For the log, in the path's axes: the state's four parts, the setpoint's place and heading, and the
# nearest place on the path. Then the axes' origin, and their bearing with the number in the MENU.
Trace = tuple[tuple[float, ...], ...]


class Signal(IntFlag):
    """What the loop knows of this computer. Each is set while it holds, and logs store it."""

    NONE = 0
    STOPPING = 1
    PORT_LOST = 2
    WATCHDOG_LOST = 4
    LOG_FAILED = 8


class Hold(IntEnum):
    """What would have to be given back if the core stopped now."""

    NOTHING = 0
    STICKS = 1
    STICKS_AND_MODE = 2


class Output:
    __slots__ = ("commands", "events", "pulses_us", "reports", "trace")

    def __init__(self) -> None:
        self.commands: list[Message | Packed] = []  # To the autopilot, from our own system.
        self.reports: list[Message] = []  # To ground stations, from a component of the aircraft.
        self.events: list[Event] = []
        self.pulses_us: Pulses = ()  # What the policy asked for, sent or not.
        self.trace: Trace = ()  # With the pulses.


class Call(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One call of the core: all that it was given, and all that it answered."""

    now_s: float
    signals: Signal
    received: list[Frame]
    sent: list[bytes]
    events: list[Event]
    pulses_us: Pulses
    trace: Trace = ()


class Status(NamedTuple):
    """The core at a glance, for a display."""

    phase: str  # Not ready, ready, engaged, shadowing or handing back.
    checklist: list[Check]
    standing: list[str]  # The texts of the events that stand.
    mode: str
    maneuver: str
    next_maneuver: str | None
    rate_hz: float
    lag_s: float
    height_m: float | None
    error_m: float | None
    sticks_us: Pulses

"""The flight core behind its framer: bytes in, bytes out."""

from typing import NamedTuple

from flightctl.link.ardupilot import OUR_COMPONENT
from flightctl.link.framer import Frame, Framer, Packer
from flightctl.runtime.core import FlightCore
from flightctl.runtime.setup import Setup
from flightctl.safety.events import Event


class Call(NamedTuple):
    """One call of the core: all that it was given, and all that it answered."""

    now_s: float
    stopping: bool
    received: list[Frame]
    sent: list[bytes]
    events: list[Event]


class Endpoint:
    def __init__(self, setup: Setup) -> None:
        self.core = FlightCore(setup)
        self.framer = Framer()
        self._packer = Packer(setup.settings.own_system, OUR_COMPONENT)

    def call(self, frames: list[Frame], now_s: float, stopping: bool = False) -> Call:
        messages, events = self.core.step(frames, now_s, stopping)
        return Call(now_s, stopping, frames, [self._packer.pack(one) for one in messages], events)

    def release(self) -> bytes:
        return self._packer.pack(self.core.release())

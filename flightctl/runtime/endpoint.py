"""The flight core behind its framer: bytes in, bytes out."""

from typing import NamedTuple

from pymavlink.dialects.v20 import ardupilotmega as mavlink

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
        # Texts are about the aircraft, and so come from one of its components.
        self._speaker = Packer(setup.settings.autopilot_system, OUR_COMPONENT)

    def call(self, frames: list[Frame], now_s: float, stopping: bool = False) -> Call:
        messages, events = self.core.step(frames, now_s, stopping)
        return Call(now_s, stopping, frames, list(map(self._pack, messages)), events)

    def abandon(self) -> bytes:
        return b"".join(map(self._pack, self.core.abandon()))

    def _pack(self, message: mavlink.MAVLink_message) -> bytes:
        is_text = message.get_type() == "STATUSTEXT"
        return (self._speaker if is_text else self._packer).pack(message)

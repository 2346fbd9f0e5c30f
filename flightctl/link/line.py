"""A port with its framer and signer: checked frames in, our frames out."""

from typing import Self

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.defaults import DEFAULT_BAUD
from flightctl.link.framer import KNOWN, Frame, Framer, scan
from flightctl.link.messages import AUTOPILOT_COMPONENT
from flightctl.link.ports import open_port
from flightctl.link.signing import Signer

KEY_MESSAGE = mavlink.MAVLINK_MSG_ID_SETUP_SIGNING  # It holds a key, which no log may.


class Line:
    def __init__(
        self, name: str, autopilot_system: int, signer: Signer | None, baud: int = DEFAULT_BAUD
    ) -> None:
        self.autopilot, self.signer = (autopilot_system, AUTOPILOT_COMPONENT), signer
        self.port = open_port(name, baud, self._is_from_autopilot)
        self._framer = Framer(KNOWN.keys() - {KEY_MESSAGE})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.port.__exit__()

    def read(self, timeout_s: float) -> list[Frame]:
        frames = self._framer.feed(self.port.read(timeout_s))
        return list(filter(self.signer.accepts, frames)) if self.signer else frames

    def write(self, data: bytes) -> None:
        self.port.write(self.signed(data))

    def signed(self, data: bytes) -> bytes:
        return self.signer.sign(data) if self.signer else data

    def _is_from_autopilot(self, datagram: bytes) -> bool:
        return any(
            (frame.system, frame.component) == self.autopilot
            and (not self.signer or self.signer.is_authentic(frame))
            for frame in scan(datagram)[0]
        )

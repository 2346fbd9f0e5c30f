"""A ground station on UDP. It hears everything, and may only ask things of the flight core."""

from collections.abc import Iterable

from flightctl.host.tether import Report
from flightctl.link.framer import Frame
from flightctl.link.line import Line
from flightctl.runtime.operator import MOST_REQUESTS, REQUESTS

DATAGRAM_BYTES = 1400


class Ground:
    def __init__(self, line: Line) -> None:
        self._line = line

    def forward(self, reports: Iterable[Report]) -> None:
        """Whole frames, in datagrams that no network splits."""
        line, datagram = self._line, b""
        for call in (report.call for report in reports):
            frames = [one.data for one in call.received if one.system == line.autopilot[0]]
            for frame in (*frames, *map(line.signed, call.sent)):
                if len(datagram) + len(frame) > DATAGRAM_BYTES:
                    line.port.write(datagram)
                    datagram = b""
                datagram += frame
        line.port.write(datagram)

    def requests(self) -> list[Frame]:
        """A few at a time: a flood is dropped here, and senders repeat what matters."""
        line = self._line
        frames = [one for one in line.read(0.0) if one.message_id in REQUESTS]
        others = [one for one in frames if (one.system, one.component) != line.autopilot]
        return others[-MOST_REQUESTS:]

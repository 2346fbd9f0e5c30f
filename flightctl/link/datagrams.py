"""UDP as a port."""

import math
import select
import socket
import time
from collections.abc import Callable

from flightctl.link.transports import READ_BYTES, Address, Channel, Port, socket_of

MOST_DATAGRAMS = 512  # More than a socket's buffer holds.
PEER_LIFE_S = 3.0  # Longer than a hand-back.


class DatagramPort(Port):
    """A listener keeps to the first sender that is `trusted`, until that falls silent."""

    channel: socket.socket

    def __init__(self, channel: socket.socket, trusted: Callable[[bytes], bool] | None) -> None:
        """Without `trusted`, the socket is connected, and so hears only one sender."""
        super().__init__(channel)
        self._trusted, self._heard_s = trusted, -math.inf

    def adopt(self, descriptor: int | None, peer: Address | None) -> None:
        super().adopt(descriptor, peer)
        self._heard_s = time.monotonic() if peer else -math.inf

    def _wrap(self, descriptor: int) -> Channel:
        return socket_of(descriptor)

    def _receive(self, descriptor: int) -> bytes:
        data, now_s = b"", time.monotonic()
        for _ in range(MOST_DATAGRAMS):
            datagram, sender = self.channel.recvfrom(READ_BYTES)
            vacant = now_s - self._heard_s > PEER_LIFE_S
            if self._trusted and sender != self.peer and vacant and self._trusted(datagram):
                self.peer = sender
            if not self._trusted or sender == self.peer:
                data, self._heard_s = data + datagram, now_s
            if len(data) >= READ_BYTES or not select.select([descriptor], (), (), 0.0)[0]:
                break
        return data

    def _send(self, descriptor: int, data: bytes) -> int:
        if not self._trusted:
            self.channel.send(data)
        elif self.peer:
            self.channel.sendto(data, self.peer)
        return len(data)

    def _fail(self) -> None:
        """The peer is not there yet, and the socket is as good as before."""

"""A link between the vehicle and the runtime that can be cut."""

import contextlib
import select
import socket
import threading

from tests.sitl.vehicle import LOOPBACK, free_udp_port


class Relay:
    """Takes the place of the vehicle's `runtime_port`."""

    def __init__(self, vehicle):
        self._far, self._near = (socket.socket(type=socket.SOCK_DGRAM) for _ in range(2))
        self._far.bind((LOOPBACK, int(vehicle.runtime_port.rpartition(":")[2])))
        self._near.bind((LOOPBACK, 0))
        self._runtime = LOOPBACK, free_udp_port()
        vehicle.runtime_port = "udp:{}:{}".format(*self._runtime)
        self._thread = threading.Thread(target=self._carry)
        self.cut = self._closing = False

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closing = True
        self._thread.join()
        self._far.close()
        self._near.close()

    def _carry(self):
        vehicle = None
        while not self._closing:
            for end in select.select([self._far, self._near], [], [], 0.1)[0]:
                with contextlib.suppress(ConnectionError):
                    data, sender = end.recvfrom(65536)
                    if end is self._far:
                        vehicle = sender
                    if self.cut:
                        continue
                    if end is self._far:
                        self._near.sendto(data, self._runtime)
                    elif vehicle:
                        self._far.sendto(data, vehicle)

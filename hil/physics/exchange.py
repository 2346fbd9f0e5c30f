"""ArduPilot's JSON interface, by SIM_JSON.cpp: servo pulses in, one line of JSON out."""

from collections.abc import Callable
from struct import Struct

import msgspec

from hil.physics.body import Body

HEADER = Struct("<HHI8H")  # The magic, the frame rate, the frame count and the first servos.
SIZES = {18458: 40, 29569: 72}  # By magic: with 16 servos, and with 32.


class Exchange:
    """Serves one simulator at a time. One that starts afresh gets a new aircraft, on the ground."""

    def __init__(self, new_body: Callable[[], Body]) -> None:
        self._new_body = new_body
        self._sender: object = None
        self._count = -1
        self._reply = b""
        self.body = new_body()
        self.starts = 0

    def answer(self, packet: bytes, sender: object) -> bytes:
        """Nothing for what is not ours to answer, or once the aircraft has diverged."""
        if SIZES.get(int.from_bytes(packet[:2], "little")) != len(packet):
            return b""
        _, rate_hz, count, *servos_us = HEADER.unpack_from(packet)
        if (sender, count) == (self._sender, self._count):  # It missed the reply.
            return self._reply
        afresh = count == 0 or not self.starts
        if not rate_hz or not (afresh or (sender == self._sender and count > self._count)):
            return b""
        if afresh:
            self.body, self.starts = self._new_body(), self.starts + 1
        state, force_mps2 = self.body.run(servos_us, 1 / rate_hz)
        sensed = {
            "timestamp": self.body.time_s,
            "imu": {"gyro": state.rates_body_radps, "accel_body": force_mps2},
            "position": state.position_ned_m,
            "quaternion": state.attitude,
            "velocity": state.velocity_ned_mps,
        }
        # Its parser needs both newlines, and no space after a colon.
        self._reply = b"" if self.body.diverged else b"\n%b\n" % msgspec.json.encode(sensed)
        self._sender, self._count = sender, count
        return self._reply

"""Bytes to checked MAVLink frames.

pymavlink's parser trusts a start byte, so one stray byte costs the good frames behind it. This one
steps a single byte past anything that fails its checksum, and loses no intact frame.
"""

import re
from collections.abc import Container
from struct import Struct
from typing import Any, NamedTuple

from fastcrc.crc16 import mcrf4xx
from pymavlink.dialects.v20 import ardupilotmega as mavlink

START = re.compile(rb"[\xfd\xfe]")
V2 = 0xFD
V1_HEADER, V2_HEADER, CHECKSUM, SIGNATURE = 6, 10, 2, 13
KNOWN = {
    message_id: (bytes([message.crc_extra]), message.unpacker.size)
    for message_id, message in mavlink.mavlink_map.items()
}
_DECODER = mavlink.MAVLink(None)


class Frame(NamedTuple):
    message_id: int
    system: int
    component: int
    data: bytes

    @property
    def payload(self) -> bytes:
        header = V2_HEADER if self.data[0] == V2 else V1_HEADER
        return self.data[header : header + self.data[1]]

    def fields(self) -> tuple[Any, ...]:
        """In the order of the wire, largest first. Ten times as fast as `decode`."""
        layout: Struct = mavlink.mavlink_map[self.message_id].unpacker
        return layout.unpack_from(self.payload.ljust(layout.size, b"\0"))

    def decode(self) -> mavlink.MAVLink_message:
        return _DECODER.decode(bytearray(self.data))


def scan(
    data: bytes, wanted: Container[int] = KNOWN, *, whole: bool = False
) -> tuple[list[Frame], int]:
    """The wanted frames in `data`, and the offset from which more bytes could complete one.

    Data that is `whole` gets no more bytes, so an unfinished frame is passed over like any noise.
    """
    frames: list[Frame] = []
    size = len(data)
    at = 0
    while found := START.search(data, at):
        start = found.start()
        at = start + 1
        v2 = data[start] == V2
        end = start + (V2_HEADER if v2 else V1_HEADER)
        if end > size:
            if whole:
                continue
            return frames, start
        length = data[at]
        if v2:
            flags, source = data[start + 2], start + 5
            message_id = data[start + 7] | data[start + 8] << 8 | data[start + 9] << 16
        else:
            flags, source, message_id = 0, start + 3, data[start + 5]
        known = KNOWN.get(message_id)
        # Only MAVLink 2 may carry extensions that are newer than our dialect.
        if known is None or flags > 1 or (not v2 and length > known[1]):
            continue
        end += length
        after = end + CHECKSUM + SIGNATURE * flags
        if after > size:
            if whole:
                continue
            return frames, start
        if mcrf4xx(data[at:end] + known[0]) == data[end] | data[end + 1] << 8:
            if message_id in wanted:
                frames.append(Frame(message_id, data[source], data[source + 1], data[start:after]))
            at = after
    return frames, size


class Framer:
    """`scan` for a stream. It holds back less than one frame."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[Frame]:
        data = self._unfinished + data
        frames, used = scan(data)
        self._unfinished = data[used:]
        return frames


class Packer:
    """Messages to numbered frames, from one sender."""

    def __init__(self, system: int, component: int) -> None:
        self._sender = mavlink.MAVLink(None, system, component)

    def pack(self, message: mavlink.MAVLink_message) -> bytes:
        data: bytes = message.pack(self._sender)
        self._sender.seq = (self._sender.seq + 1) % 256
        return data

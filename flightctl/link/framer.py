"""Bytes to checked MAVLink frames, and messages to bytes.

pymavlink's parser trusts a start byte, so one stray byte costs the good frames behind it. This one
steps a single byte past anything that fails its checksum, and loses no intact frame.
"""

import functools
import operator
import re
from collections.abc import Callable, Container
from struct import Struct
from typing import Any

import msgspec
from fastcrc.crc16 import mcrf4xx
from pymavlink.dialects.v20 import ardupilotmega as mavlink

V2 = 0xFD
V1_HEADER, V2_HEADER, CHECKSUM, SIGNATURE = 6, 10, 2, 13
START = re.compile(rb"[\xfd\xfe]")
# Length, flags, system, component, and the message's id in two parts.
V2_FIELDS, V1_FIELDS = Struct("<xBBxxBBHB").unpack_from, Struct("<xBxBBB").unpack_from
V2_START = Struct("<BxxBBBHx")  # Length, sequence, system, component and message.
CHECKSUM_FIELD = Struct("<H")
KNOWN = {
    message_id: (bytes([message.crc_extra]), message.unpacker.size)
    for message_id, message in mavlink.mavlink_map.items()
}
LAYOUTS: dict[int, tuple[Callable[[bytes, int], tuple[Any, ...]], int]] = {
    message_id: (message.unpacker.unpack_from, message.unpacker.size)
    for message_id, message in mavlink.mavlink_map.items()
}
ZEROS = bytes(255)  # Those at a payload's end are not sent.
# These have room for another frame inside, as when a log is downloaded.
CARRIERS = frozenset(
    message_id
    for message_id, message in mavlink.mavlink_map.items()
    if max(message.array_lengths) >= 16
)
_PYMAVLINK = mavlink.MAVLink(None)
Packed = tuple[int, bytes]  # A message's id and payload, for one that cannot wait for pymavlink.


class Frame(msgspec.Struct, frozen=True, array_like=True, gc=False):
    message_id: int
    system: int
    component: int
    data: bytes

    @property
    def payload(self) -> bytes:
        data = self.data
        header = V2_HEADER if data[0] == V2 else V1_HEADER
        return data[header : header + data[1]]

    def fields(self) -> tuple[Any, ...]:
        """In the order of the wire, largest first. Several times as fast as `decode`."""
        data, (unpack_from, size) = self.data, LAYOUTS[self.message_id]
        if data[0] == V2 and data[1] >= size:
            return unpack_from(data, V2_HEADER)
        return unpack_from(self.payload + ZEROS, 0)

    def decode(self) -> mavlink.MAVLink_message:
        """The message's fields by name. Its sender is on the frame."""
        kind = mavlink.mavlink_map[self.message_id]
        if any(kind.array_lengths):
            return _PYMAVLINK.decode(bytearray(self.data))
        return kind(*map(self.fields().__getitem__, kind.orders))


def scan(
    data: bytes, wanted: Container[int] = KNOWN, *, whole: bool = False
) -> tuple[list[Frame], int]:
    """The wanted frames in `data`, and the offset from which more bytes could complete one.

    An unfinished frame holds back no intact one behind it, unless it could really contain that.
    Data that is `whole` gets no more bytes, so an unfinished frame is passed over like any noise.
    """
    frames: list[Frame] = []
    unfinished = size = len(data)
    at = 0
    while at < size and (data[at] == V2 or (at := _next_start(data, at)) < size):
        start, at = at, at + 1
        v2 = data[start] == V2
        end = start + (V2_HEADER if v2 else V1_HEADER)
        if end > size:
            unfinished = min(unfinished, start)
            continue
        if v2:
            length, flags, system, component, message_id, high = V2_FIELDS(data, start)
        else:
            length, system, component, message_id = V1_FIELDS(data, start)
            flags = high = 0
        known = KNOWN.get(message_id)
        # Only MAVLink 2 may carry extensions that are newer than our dialect.
        if known is None or high or flags > 1 or (not v2 and length > known[1]):
            continue
        end += length
        after = end + CHECKSUM + SIGNATURE * flags
        if after > size:
            unfinished = min(unfinished, start)
            if not whole and message_id in CARRIERS and length <= known[1]:
                break
        elif mcrf4xx(data[at:end] + known[0]) == data[end] + 256 * data[end + 1]:
            if message_id in wanted:
                frames.append(Frame(message_id, system, component, data[start:after]))
            # No checksum covers a signature. If bytes of it were lost, the next frame began there.
            cut = flags and not whole and after < size and data[after] != V2
            at, unfinished = after - SIGNATURE if cut else after, size
    return frames, size if whole else unfinished


def _next_start(data: bytes, at: int) -> int:
    found = START.search(data, at)
    return found.start() if found else len(data)


class Framer:
    """`scan` for a stream. It holds back less than one frame."""

    def __init__(self, wanted: Container[int] = KNOWN) -> None:
        self._wanted, self._unfinished = wanted, b""

    def feed(self, data: bytes) -> list[Frame]:
        data = self._unfinished + data
        frames, used = scan(data, self._wanted)
        self._unfinished = data[used:]
        return frames


def sealed(message_id: int, body: bytes) -> bytes:
    """A MAVLink 2 frame: this between its start byte and its checksum."""
    return b"\xfd" + body + CHECKSUM_FIELD.pack(mcrf4xx(body + KNOWN[message_id][0]))


class Packer:
    """Messages to numbered frames, from one sender."""

    def __init__(self, system: int, component: int) -> None:
        self._system, self._component, self._sequence = system, component, -1

    def pack(self, message: mavlink.MAVLink_message | Packed) -> bytes:
        message_id, payload = message if isinstance(message, tuple) else packed(message)
        payload = payload.rstrip(b"\0") or b"\0"
        self._sequence = sequence = (self._sequence + 1) % 256
        start = V2_START.pack(len(payload), sequence, self._system, self._component, message_id)
        return sealed(message_id, start + payload)


def packed(message: mavlink.MAVLink_message) -> Packed:
    message_id = type(message).id  # Some messages have a field of that name.
    return message_id, _payload_maker(message_id)(message)


@functools.cache
def _payload_maker(message_id: int) -> Callable[[mavlink.MAVLink_message], bytes]:
    """pymavlink's own packing takes three times as long, but knows how it stores arrays."""
    kind = mavlink.mavlink_map[message_id]
    if any(kind.array_lengths) or len(kind.fieldnames) == 1:
        return lambda message: message.pack(_PYMAVLINK)[V2_HEADER:-CHECKSUM]
    pack, values = kind.unpacker.pack, operator.attrgetter(*kind.ordered_fieldnames)
    return lambda message: pack(*values(message))

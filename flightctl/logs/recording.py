"""The flight log: a standard tlog that also holds all that is needed to run the core again.

Our own records are TUNNEL messages, which other readers pass over. The file opens with the policy,
settings and path, compressed and in pieces. Then each call of the core is one record, followed
by the frames that the call received and those that it sent.
"""

import itertools
import os
import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.errors import InputError
from flightctl.link.framer import Frame, Packer, scan
from flightctl.runtime.calls import Call, Signal
from flightctl.runtime.setup import Setup

VERSION = 1
RECORDER_COMPONENT = mavlink.MAV_COMP_ID_ONBOARD_COMPUTER2
HEADER_PIECE, CALL = 0xF1C0, 0xF1C1  # TUNNEL's types from 32768 up are free for local use.
PIECE_BYTES = 128
CALL_LAYOUT = struct.Struct("<IIdBI")  # Received, sent, time, signals, and the call's number.


class Header(msgspec.Struct, frozen=True):
    version: int
    setup: Setup


def stamped(frames: Iterable[bytes], unix_s: float) -> bytes:
    """Frames as a tlog holds them."""
    stamp = round(unix_s * 1e6).to_bytes(8, "big")
    return b"".join(stamp + frame for frame in frames)


def create_log(path: Path) -> BinaryIO:
    """Open a new log. An earlier one stays as it is, and this one gets a number."""
    try:
        for number in itertools.count(2):
            if not path.is_file() or not path.stat().st_size:
                break
            stem = path.stem if number == 2 else path.stem.rpartition("-")[0]
            path = path.with_stem(f"{stem}-{number}")
        return path.open("ab", buffering=0)
    except OSError as error:
        cause = f"cannot write a log there ({error.strerror})"
        raise InputError(path, cause, "Choose another file") from None


def save(file: BinaryIO, data: bytes) -> None:
    """Past every buffer, since a log often ends when the battery is pulled."""
    while data:
        data = data[file.write(data) :]
    if os.path.isfile(file.name):  # A device or a pipe has nothing to flush to.
        os.fsync(file.fileno())


class Recorder:
    def __init__(self, setup: Setup, start_unix_s: float) -> None:
        self._start_unix_s = start_unix_s
        self._packer = Packer(setup.settings.own_system, RECORDER_COMPONENT)
        header = zlib.compress(msgspec.json.encode(Header(VERSION, setup)))
        starts = range(0, len(header), PIECE_BYTES)
        pieces = (self._record(HEADER_PIECE, header[at : at + PIECE_BYTES]) for at in starts)
        self._unwritten = stamped(pieces, start_unix_s)

    def encode(self, numbered_calls: Iterable[tuple[int, Call]]) -> bytes:
        """The next part of the log."""
        parts, self._unwritten = [self._unwritten], b""
        for number, (now_s, signals, received, sent, *_) in numbered_calls:
            record = CALL_LAYOUT.pack(len(received), len(sent), now_s, signals, number)
            frames = self._record(CALL, record), *(frame.data for frame in received), *sent
            parts.append(stamped(frames, self._start_unix_s + now_s))
        return b"".join(parts)

    def _record(self, kind: int, data: bytes) -> bytes:
        padded = data.ljust(PIECE_BYTES, b"\0")
        return self._packer.pack(mavlink.MAVLink_tunnel_message(0, 0, kind, len(data), padded))


def read_recording(data: bytes) -> tuple[Header, list[Call]]:
    """The header and calls of an undamaged log. Events are among the sent frames, as texts."""
    frames = iter(scan(data, whole=True)[0])
    pieces, calls = [], []
    for kind, record in _records(frames):
        if kind == HEADER_PIECE:
            pieces.append(record)
        elif kind == CALL:
            received, sent, now_s, signals, _ = CALL_LAYOUT.unpack(record)
            given = list(itertools.islice(frames, received))
            answered = [frame.data for frame in itertools.islice(frames, sent)]
            calls.append(Call(now_s, Signal(signals), given, answered, [], ()))
    return msgspec.json.decode(zlib.decompress(b"".join(pieces)), type=Header), calls


def _records(frames: Iterator[Frame]) -> Iterator[tuple[int, bytes]]:
    for frame in frames:
        if frame.message_id == mavlink.MAVLINK_MSG_ID_TUNNEL:
            message = frame.decode()
            yield message.payload_type, bytes(message.payload[: message.payload_length])

"""The flight log: a standard tlog that also holds all that is needed to run the core again.

Our own records are TUNNEL messages, which other readers pass over. The file opens with the policy,
settings and path, compressed and in pieces. Then each call of the core is one record, followed
by the frames that the call received, those that it sent, and a record for each of its events.
"""

import functools
import itertools
import os
import platform
import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec
from fastcrc.crc16 import mcrf4xx
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.errors import InputError
from flightctl.link.framer import V2, Frame, scan
from flightctl.runtime.calls import Call, Signal
from flightctl.runtime.setup import Setup
from flightctl.safety.events import Event

VERSION = 2
RECORDER_COMPONENT = mavlink.MAV_COMP_ID_ONBOARD_COMPUTER2
HEADER_PIECE, CALL, EVENT = (
    0xF1C0,
    0xF1C1,
    0xF1C2,
)  # TUNNEL's types from 32768 up are for local use.
PIECE_BYTES = 128
# Received, sent, time, signals and number, where version 1 ends; then busy time, rescue and events.
CALL_LAYOUT = struct.Struct("<IIdBIf?B")  # The pulses follow, as 16-bit numbers.
TUNNEL = mavlink.MAVLINK_MSG_ID_TUNNEL
TUNNEL_START = struct.Struct("<BxxBBBHxHxxB")  # From the frame's length to that of our data.
TUNNEL_SEED = bytes([mavlink.MAVLink_tunnel_message.crc_extra])
CORE_PACKAGES = "control", "link", "model", "navigation", "paths", "runtime", "safety"


class Header(msgspec.Struct, frozen=True):
    version: int
    setup: Setup
    core: str = ""  # The `core_digest` of the code that flew.
    processor: str = ""


class Entry(NamedTuple):
    number: int
    call: Call
    busy_s: float = 0.0  # From the arrival of the frames to the end of the write.
    rescue: bool = False  # The watchdog made this call, after the loop was lost.


@functools.cache
def core_digest() -> str:
    """Tells a log that other code flew from one that this code should reproduce."""
    root = Path(__file__).parents[1]
    sources = sorted(path for name in CORE_PACKAGES for path in (root / name).glob("*.py"))
    return f"{zlib.crc32(b''.join(map(Path.read_bytes, sources))):08x}"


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
    def __init__(self, setup: Setup, start_unix_s: float, header: bool = True) -> None:
        """Without `header`, this continues a log that another recorder began."""
        self._start_unix_s, self._system = start_unix_s, setup.settings.own_system
        self._sequence = itertools.cycle(range(256))
        self._unwritten = stamped(self._header(setup), start_unix_s) if header else b""

    def encode(self, entries: Iterable[Entry]) -> bytes:
        """The next part of the log."""
        parts, self._unwritten = [self._unwritten], b""
        for number, (now_s, signals, received, sent, events, pulses_us), busy_s, rescue in entries:
            record = CALL_LAYOUT.pack(
                len(received), len(sent), now_s, signals, number, busy_s, rescue, len(events)
            )
            frames = [self._record(CALL, record + struct.pack(f"<{len(pulses_us)}h", *pulses_us))]
            frames += [frame.data for frame in received]
            frames += sent
            frames += [self._record(EVENT, event.name.encode()) for event in events]
            parts.append(stamped(frames, self._start_unix_s + now_s))
        return b"".join(parts)

    def _header(self, setup: Setup) -> Iterator[bytes]:
        header = Header(VERSION, setup, core_digest(), platform.machine())
        data = zlib.compress(msgspec.json.encode(header))
        for at in range(0, len(data), PIECE_BYTES):
            yield self._record(HEADER_PIECE, data[at : at + PIECE_BYTES])

    def _record(self, kind: int, data: bytes) -> bytes:
        """A TUNNEL frame. pymavlink takes ten times as long over its array of 128 numbers."""
        sender = next(self._sequence), self._system, RECORDER_COMPONENT
        body = TUNNEL_START.pack(5 + len(data), *sender, TUNNEL, kind, len(data)) + data
        return b"%c%b%b" % (V2, body, mcrf4xx(body + TUNNEL_SEED).to_bytes(2, "little"))


def read_recording(data: bytes) -> tuple[Header, list[Call]]:
    """The header and calls of an undamaged log."""
    frames = iter(scan(data, whole=True)[0])
    records = _records(frames)
    pieces, calls = [], []
    for kind, record in records:
        if kind == HEADER_PIECE:
            pieces.append(record)
        elif kind == CALL:
            padded = record.ljust(CALL_LAYOUT.size, b"\0")
            received, sent, now_s, signals, *_, events = CALL_LAYOUT.unpack_from(padded)
            given = list(itertools.islice(frames, received))
            answered = [frame.data for frame in itertools.islice(frames, sent)]
            told = [Event[name.decode()] for _, name in itertools.islice(records, events)]
            pulses_us = tuple(memoryview(padded[CALL_LAYOUT.size :]).cast("h"))
            calls.append(Call(now_s, Signal(signals), given, answered, told, pulses_us))
    return msgspec.json.decode(zlib.decompress(b"".join(pieces)), type=Header), calls


def _records(frames: Iterator[Frame]) -> Iterator[tuple[int, bytes]]:
    for frame in frames:
        if frame.message_id == mavlink.MAVLINK_MSG_ID_TUNNEL:
            message = frame.decode()
            yield message.payload_type, bytes(message.payload[: message.payload_length])

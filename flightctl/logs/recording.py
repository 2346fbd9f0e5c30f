"""The flight log: a standard tlog that also holds all that is needed to run the core again.

Our own records are TUNNEL messages, which other readers pass over. The file opens with the policy,
settings and path, compressed and in pieces. Then each call of the core is one record, followed
by the frames that the call received, those that it sent, a record for each of its events,
and one of where the policy steered.
"""

import functools
import itertools
import platform
import struct
import zlib
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import astuple
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.framer import Frame, sealed
from flightctl.runtime.calls import Call
from flightctl.runtime.setup import Setup
from flightctl.safety.events import Event

VERSION = 2
RECORDER_COMPONENT = mavlink.MAV_COMP_ID_ONBOARD_COMPUTER2
# TUNNEL's types from 32768 up are free for local use.
HEADER_PIECE, CALL, EVENT, TRACE = KINDS = range(0xF1C0, 0xF1C4)
PIECE_BYTES = 128
# Received, sent, time, signals and number, where version 1 ends; then busy time, rescue and events.
CALL_LAYOUT = struct.Struct("<IIdBIf?B")
PULSES = struct.Struct("<4h")  # These follow, if the policy asked for any.
LONGEST_HEADER = 2**24
EVENTS = {event.name.encode(): event for event in Event}
TUNNEL = mavlink.MAVLINK_MSG_ID_TUNNEL
TUNNEL_START = struct.Struct("<BxxBBBHxHxxB")  # From the frame's length to that of our data.
CORE_PACKAGES = ".", "control", "link", "model", "navigation", "paths", "runtime", "safety"


class Versioned(msgspec.Struct, frozen=True):
    version: int


class Header(Versioned, frozen=True):
    setup: Setup
    core: str = ""  # The `core_digest` of the code that flew.
    processor: str = ""


class NewerError(Exception):
    pass


class Entry(msgspec.Struct, array_like=True, gc=False):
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
    return stamp.join([b"", *frames])


class Recorder:
    def __init__(self, setup: Setup, start_unix_s: float, header: bool = True) -> None:
        """Without `header`, this continues a log that another recorder began."""
        self._start_unix_s, self._system = start_unix_s, setup.settings.own_system
        self._sequence = itertools.cycle(range(256))
        self._unwritten = stamped(self._header(setup), start_unix_s) if header else b""

    def encode(self, entries: Iterable[Entry]) -> bytes:
        """The next part of the log."""
        parts, self._unwritten = [self._unwritten], b""
        parts += (
            stamped(self._frames(one), self._start_unix_s + one.call.now_s) for one in entries
        )
        return b"".join(parts)

    def _frames(self, entry: Entry) -> list[bytes]:
        now_s, signals, received, sent, events, pulses_us, trace = astuple(entry.call)
        timing = now_s, signals, entry.number, entry.busy_s
        record = CALL_LAYOUT.pack(len(received), len(sent), *timing, entry.rescue, len(events))
        frames = [self._record(CALL, record + PULSES.pack(*pulses_us) if pulses_us else record)]
        frames += [frame.data for frame in received]
        frames += sent
        frames += [self._record(EVENT, event.name.encode()) for event in events]
        if trace:
            frames.append(self._record(TRACE, array("f", sum(trace, ())).tobytes()))
        return frames

    def _header(self, setup: Setup) -> Iterator[bytes]:
        header = Header(VERSION, setup, core_digest(), platform.machine())
        data = zlib.compress(msgspec.json.encode(header))
        for at in range(0, len(data), PIECE_BYTES):
            yield self._record(HEADER_PIECE, data[at : at + PIECE_BYTES])

    def _record(self, kind: int, data: bytes) -> bytes:
        """A TUNNEL frame. pymavlink takes ten times as long over its array of 128 numbers."""
        sender = next(self._sequence), self._system, RECORDER_COMPONENT
        body = TUNNEL_START.pack(5 + len(data), *sender, TUNNEL, kind, len(data)) + data
        return sealed(TUNNEL, body)


def is_record(frame: Frame) -> bool:
    ours = frame.message_id == TUNNEL and frame.component == RECORDER_COMPONENT
    return ours and _opened(frame)[0] in KINDS


def header_of(frames: Iterable[Frame]) -> Header:
    records = map(_opened, filter(is_record, frames))
    pieces = itertools.takewhile(lambda record: record[0] == HEADER_PIECE, records)
    text = zlib.decompressobj().decompress(b"".join(piece for _, piece in pieces), LONGEST_HEADER)
    if (version := msgspec.json.decode(text, type=Versioned).version) > VERSION:
        raise NewerError(f"it has format version {version}, and needs a newer flightctl")
    return msgspec.json.decode(text, type=Header)


def events_in(records: Iterable[Frame]) -> list[Event]:
    """Those that this version knows."""
    return [EVENTS[name] for _, name in map(_opened, records) if name in EVENTS]


def _opened(frame: Frame) -> tuple[int, bytes]:
    """The kind and the data of a TUNNEL frame."""
    payload = frame.payload.ljust(5 + PIECE_BYTES, b"\0")
    return payload[0] | payload[1] << 8, payload[5 : 5 + payload[4]]

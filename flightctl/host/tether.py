"""What joins the loop to its watchdog: a page of shared memory, and a socket."""

import ctypes
import mmap
import os
import socket
from array import array
from collections import deque

import msgspec

from flightctl.link.framer import Frame
from flightctl.link.transports import Address
from flightctl.logs.recording import Entry
from flightctl.runtime.calls import Status

BUFFER_BYTES = 2**20
KEPT_WORDS = 100  # More than a watchdog can die with.


class Board(ctypes.Structure):
    """Each field has one writer, and is read without a lock."""

    _fields_ = (
        # From the loop.
        ("loop_beat_s", ctypes.c_double),
        ("stamp", ctypes.c_int64),  # Of its signer.
        ("hold", ctypes.c_int),
        ("torn", ctypes.c_bool),  # Whether part of a frame may be on the line.
        ("unverified", ctypes.c_bool),  # Whether frames have failed the signing key.
        ("dropped", ctypes.c_bool),  # Whether the socket has lost a report.
        ("finished", ctypes.c_bool),
        # From the watchdog.
        ("watchdog_beat_s", ctypes.c_double),
        ("logged_s", ctypes.c_double),  # The monotonic time of the last call in the log.
        ("requests", ctypes.c_int),  # How many it has sent.
        ("log_failed", ctypes.c_bool),
        ("rotate", ctypes.c_bool),
        ("log", ctypes.c_char * 4096),
        # From whichever gets a signal.
        ("stopping", ctypes.c_bool),
    )

    @classmethod
    def shared(cls) -> "Board":
        return cls.from_buffer(mmap.mmap(-1, ctypes.sizeof(cls)))


class Report(Entry, tag=0):
    """One call of the core. The numbers start again with each new log."""

    origin_s: float = 0.0  # The monotonic time from which the call's own counts.
    status: Status | None = None


class Moved(msgspec.Struct, array_like=True, tag=1):
    """The port was lost, reopened or given a peer. Its descriptor, if any, travels alongside."""

    peer: Address | None


class Crash(msgspec.Struct, array_like=True, tag=2):
    traceback: str


class Request(msgspec.Struct, array_like=True, tag=3):
    """From the operator, for the core."""

    frame: Frame


Word = Report | Moved | Crash | Request
_ENCODE, _DECODE = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(Word).decode


class Tether:
    """One end of the socket. It never blocks."""

    def __init__(self, end: socket.socket) -> None:
        end.setblocking(False)
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, BUFFER_BYTES)
        self.socket, self._descriptor = end, end.fileno()
        self._buffer = memoryview(bytearray(BUFFER_BYTES // 4))
        self._sent: deque[bytes] = deque(maxlen=KEPT_WORDS)
        self.broken = False  # The other process has gone.

    @classmethod
    def pair(cls) -> tuple["Tether", "Tether"]:
        one, other = socket.socketpair(type=socket.SOCK_SEQPACKET)
        return cls(one), cls(other)

    def send(self, word: Word, descriptor: int | None = None) -> bool:
        self._sent.append(data := _ENCODE(word))
        try:
            if descriptor is None:
                os.write(self._descriptor, data)
            else:
                socket.send_fds(self.socket, [data], [descriptor])
        except OSError as error:
            self.broken |= isinstance(error, ConnectionError)
            return False
        return len(data) <= len(self._buffer)

    def last_reports(self) -> list[Report]:
        """Whether or not they arrived."""
        return [word for word in map(_decoded, self._sent) if isinstance(word, Report)]

    def receive(self) -> tuple[Word, int | None] | None:
        """The next word that waits, and the descriptor that came with it."""
        while True:
            try:
                size, extras, *_ = self.socket.recvmsg_into([self._buffer], socket.CMSG_LEN(4))
            except BlockingIOError:
                return None
            except ConnectionResetError:  # It left ours unread. Its own are still to come.
                continue
            if not size:
                self.broken = True
                return None
            if word := _decoded(self._buffer[:size]):
                return word, array("i", extras[0][2])[0] if extras else None


def _decoded(data: bytes | memoryview) -> Word | None:
    try:
        word: Word = _DECODE(data)
    except msgspec.DecodeError:  # Too long, as its sender knows.
        return None
    return word

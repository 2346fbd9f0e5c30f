"""Serial lines and TCP, read and written without ever blocking.

pyserial's non-blocking write spins while the line is full, so the bytes go through the descriptor.
"""

import contextlib
import fcntl
import io
import os
import select
import socket
import termios
import time
from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable
from typing import Protocol, Self

READ_BYTES = 65_536
USUAL_BYTES = 448  # More than a step brings, and little enough for the quick allocator.
STALE_S = 0.1
FILLER = bytes(80)  # Enough to finish the longest of our frames, so that the next one is read.
FAILURES = OSError, ValueError, termios.error
REOPEN_S = 0.5
Address = tuple[str, int]


class Channel(Protocol):
    def fileno(self) -> int: ...
    def close(self) -> None: ...


class Port:
    """A byte stream that, once it fails, stays silent until it can be opened again."""

    def __init__(self, channel: Channel, reopen: Callable[[], Channel] | None = None) -> None:
        self._use(channel)
        self.peer: Address | None = None  # Of a UDP listener, once it has one.
        self.lost = False  # From a failure until bytes arrive again.
        self.unsent = b""  # The rest of a write that the line had no room for.
        self._reopen, self._tend_at_s = reopen, 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def read(self, timeout_s: float) -> bytes:
        """Whatever has arrived, waiting at most this long for the first byte."""
        if (now_s := time.monotonic()) >= self._tend_at_s:
            self._tend_at_s = now_s + STALE_S
            self._tend()
        if not select.select(self._open, (), (), timeout_s if timeout_s > 0.0 else 0.0)[0]:
            return b""
        try:
            return self._receive(self._open[0])
        except BlockingIOError:
            pass
        except (OSError, EOFError):
            self._fail()
        return b""

    def write(self, data: bytes) -> None:
        """Finish what was begun. While the line is full, new data is dropped: it would be old."""
        if self.channel is None:
            return
        try:
            if self.unsent:
                self.unsent = self.unsent[self._send(self._open[0], self.unsent) :]
            if data and not self.unsent:
                self.unsent = data[self._send(self._open[0], data) :]
        except BlockingIOError:
            pass
        except OSError:
            self._fail()

    def adopt(self, descriptor: int | None, peer: Address | None) -> None:
        """Follow another process that shares this port, and has lost, reopened or addressed it."""
        self._close()
        self._use(None if descriptor is None else self._wrap(descriptor))
        self.peer = peer

    def clear(self, torn: bool) -> None:
        """Make way for what is written next, after a writer that may have left a frame `torn`."""

    def _use(self, channel: Channel | None) -> None:
        self.channel, self._open = channel, [channel.fileno()] if channel else []

    def _tend(self) -> None:
        if self.channel is None and self._reopen:
            try:
                self._use(self._reopen())
            except FAILURES:
                self._tend_at_s = time.monotonic() + REOPEN_S

    def _wrap(self, descriptor: int) -> Channel:
        return io.FileIO(descriptor, "r+")

    def _receive(self, descriptor: int) -> bytes:
        data = more = os.read(descriptor, USUAL_BYTES)
        if not data:
            raise EOFError  # Ready but empty is a hang-up.
        self.lost = False
        # A terminal gives a backlog in pieces. We take it all, since its newest state counts.
        while len(more) >= USUAL_BYTES and len(data) < READ_BYTES:
            ready = select.select([descriptor], (), (), 0.0)[0]
            data += (more := os.read(descriptor, READ_BYTES) if ready else b"")
        return data

    def _send(self, descriptor: int, data: bytes) -> int:
        return os.write(descriptor, data)

    def _fail(self) -> None:
        self._close()
        self.lost, self._tend_at_s = True, time.monotonic() + REOPEN_S

    def _close(self) -> None:
        if self.channel:
            with contextlib.suppress(OSError):
                self.channel.close()
        self._use(None)
        self.unsent = b""


class QueuedPort(Port, ABC):
    """A stream whose bytes wait in the kernel, where a command must not grow old."""

    QUEUED: int  # The request that tells how many are waiting.
    _written, _refused = 0, False

    def clear(self, torn: bool) -> None:
        if self._queued():
            self._discard()
        elif torn:
            self.unsent = FILLER

    def _tend(self) -> None:
        if self.channel is None:
            super()._tend()
        # More than was written since the last look means that some were waiting even then.
        elif self._refused or self._queued() > self._written:
            self._discard()
        self._written, self._refused = 0, False

    def _send(self, descriptor: int, data: bytes) -> int:
        self._refused = True  # Unless the write returns. A pseudo-terminal gives no other sign.
        written = os.write(descriptor, data)
        self._written, self._refused = self._written + written, False
        return written

    def _queued(self) -> int:
        count = array("i", [0])
        if self._open:
            with contextlib.suppress(OSError):
                fcntl.ioctl(self._open[0], self.QUEUED, count)
        return count[0]

    @abstractmethod
    def _discard(self) -> None: ...


class DevicePort(QueuedPort):
    QUEUED = termios.TIOCOUTQ

    def _discard(self) -> None:
        if self.channel:
            with contextlib.suppress(*FAILURES):
                termios.tcflush(self.channel, termios.TCOFLUSH)
            self.unsent = FILLER


class StreamPort(QueuedPort):
    QUEUED = 0x894B  # SIOCOUTQNSD: not yet sent, as against not yet acknowledged.

    def _wrap(self, descriptor: int) -> Channel:
        return socket_of(descriptor)

    def _discard(self) -> None:
        """TCP takes nothing back, except by resetting the connection."""
        if isinstance(self.channel, socket.socket):
            self.channel.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, array("i", [1, 0]))
            self._fail()


def socket_of(descriptor: int) -> socket.socket:
    channel = socket.socket(fileno=descriptor)
    channel.setblocking(False)
    return channel

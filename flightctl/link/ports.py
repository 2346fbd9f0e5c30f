"""Serial devices and network addresses, read and written without ever blocking.

pyserial opens and configures a device, but its non-blocking write spins while the line is full, so
the bytes go through the file descriptor.
"""

import contextlib
import errno
import os
import select
import socket
import termios
import time
from collections.abc import Callable
from typing import Protocol, Self

import serial

from flightctl.errors import InputError

DEFAULT_BAUD = 921_600
READ_BYTES = 65_536
MOST_DATAGRAMS = 256
REOPEN_S = 0.5
CONNECT_S = 3.0
REMEDIES = {
    errno.ENOENT: ("there is no such port", "Check the cable and the name, such as /dev/ttyAMA0"),
    errno.EACCES: ("you may not open this port", "Join the group that owns it, usually dialout"),
    errno.ECONNREFUSED: ("nothing listens there", "Start the autopilot or its simulator first"),
    **dict.fromkeys(
        (errno.EBUSY, errno.EAGAIN, errno.EADDRINUSE),
        ("the port is busy", "Stop the other program that has it open"),
    ),
}


class Channel(Protocol):
    def fileno(self) -> int: ...
    def close(self) -> None: ...


class Port:
    """A byte stream that, once it fails, stays silent until it can be opened again."""

    def __init__(self, channel: Channel, reopen: Callable[[], Channel] | None = None) -> None:
        self._channel: Channel | None = channel
        self._reopen, self._reopen_at_s = reopen, 0.0
        self._unsent = b""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._drop()

    def read(self, timeout_s: float) -> bytes:
        """Whatever has arrived, waiting at most this long for the first byte."""
        if self._channel is None and self._reopen and time.monotonic() >= self._reopen_at_s:
            self._reopen_at_s = time.monotonic() + REOPEN_S
            with contextlib.suppress(OSError, termios.error):
                self._channel = self._reopen()
        waiting = [self._channel] if self._channel else []
        if not select.select(waiting, [], [], max(timeout_s, 0.0))[0]:
            return b""
        try:
            return self._receive(waiting[0])
        except BlockingIOError:
            pass
        except (OSError, EOFError):
            self._fail()
        return b""

    def write(self, data: bytes) -> None:
        """Finish what was begun. While the line is full, new data is dropped: it would be old."""
        if self._channel is None or not (data or self._unsent):
            return
        try:
            if self._unsent:
                self._unsent = self._unsent[self._send(self._channel, self._unsent) :]
            if data and not self._unsent:
                self._unsent = data[self._send(self._channel, data) :]
        except BlockingIOError:
            pass
        except OSError:
            self._fail()

    def _receive(self, channel: Channel) -> bytes:
        if data := os.read(channel.fileno(), READ_BYTES):
            return data
        raise EOFError  # Ready but empty is a hang-up.

    def _send(self, channel: Channel, data: bytes) -> int:
        return os.write(channel.fileno(), data)

    def _fail(self) -> None:
        self._drop()

    def _drop(self) -> None:
        if self._channel:
            with contextlib.suppress(OSError):
                self._channel.close()
        self._channel, self._unsent = None, b""


class DatagramPort(Port):
    """UDP. Without a fixed peer it answers whoever spoke last."""

    def __init__(self, channel: socket.socket, connected: bool) -> None:
        super().__init__(channel)
        self._socket, self._connected = channel, connected
        self._peer: tuple[str, int] | None = None

    def _receive(self, channel: Channel) -> bytes:
        data = b""
        # A backlog is taken at once, so that only its newest state counts.
        with contextlib.suppress(BlockingIOError):
            for _ in range(MOST_DATAGRAMS):
                datagram, self._peer = self._socket.recvfrom(READ_BYTES)
                data += datagram
        return data

    def _send(self, channel: Channel, data: bytes) -> int:
        if self._connected:
            self._socket.send(data)
        elif self._peer:
            self._socket.sendto(data, self._peer)
        return len(data)

    def _fail(self) -> None:
        """The peer is not there yet, and the socket is as good as before."""


def open_port(name: str, baud: int = DEFAULT_BAUD) -> Port:
    """A device, or udp:HOST:PORT (listen), udpout:HOST:PORT or tcp:HOST:PORT."""
    scheme, _, address = name.partition(":")
    try:
        if scheme.lower() in ("udp", "udpin", "udpout", "tcp"):
            return _network_port(scheme.lower(), _address(name, address))
        return Port(_device(name, baud), lambda: _device(name, baud))
    except (OSError, ValueError, OverflowError, termios.error) as error:
        unknown = f"cannot open it as a port ({error})", "Give a serial device, or udp:HOST:PORT"
        raise InputError(name, *REMEDIES.get(getattr(error, "errno", 0), unknown)) from None


def _address(name: str, address: str) -> tuple[str, int]:
    host, _, number = address.rpartition(":")
    if not number.isdecimal() or not 0 < int(number) < 65536:
        raise InputError(name, "the address has no port number", "Write it as udp:127.0.0.1:14550")
    return socket.gethostbyname(host or "127.0.0.1"), int(number)


def _device(path: str, baud: int) -> Channel:
    device = serial.Serial(path, baud, timeout=0, exclusive=True)
    # USB adapters otherwise hold bytes back for 16 ms. Other ports refuse the request.
    with contextlib.suppress(ValueError, NotImplementedError, AttributeError):
        device.set_low_latency_mode(True)
    return device


def _network_port(scheme: str, address: tuple[str, int]) -> Port:
    if scheme == "tcp":
        return Port(_stream(address, CONNECT_S), lambda: _stream(address, 0.0))
    with contextlib.ExitStack() as on_failure:
        channel = on_failure.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        channel.setblocking(False)
        (channel.connect if scheme == "udpout" else channel.bind)(address)
        on_failure.pop_all()
    return DatagramPort(channel, connected=scheme == "udpout")


def _stream(address: tuple[str, int], timeout_s: float) -> Channel:
    """With no time to wait, the connection completes or fails later, in a read or write."""
    with contextlib.ExitStack() as on_failure:
        channel = on_failure.enter_context(socket.socket())
        channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        channel.settimeout(timeout_s)
        with contextlib.suppress(BlockingIOError):
            channel.connect(address)
        channel.setblocking(False)
        on_failure.pop_all()
    return channel

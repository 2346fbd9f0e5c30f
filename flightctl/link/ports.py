"""Opening a serial device or a network address by its name."""

import contextlib
import errno
import socket
from collections.abc import Callable

import serial

from flightctl.defaults import DEFAULT_BAUD
from flightctl.errors import InputError
from flightctl.link.datagrams import DatagramPort
from flightctl.link.transports import (
    FAILURES,
    Address,
    Channel,
    DevicePort,
    Port,
    StreamPort,
)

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


def is_network(name: str) -> bool:
    return name.partition(":")[0].lower() in ("udp", "udpin", "udpout", "tcp")


def open_port(name: str, baud: int = DEFAULT_BAUD, trusted: Callable[[bytes], bool] = bool) -> Port:
    """A device, or udp:HOST:PORT (listen), udpout:HOST:PORT or tcp:HOST:PORT."""
    scheme, _, address = name.partition(":")
    try:
        if is_network(name):
            return _network_port(scheme.lower(), _address(name, address), trusted)
        return DevicePort(_device(name, baud), lambda: _device(name, baud))
    except (*FAILURES, OverflowError) as error:
        unknown = f"cannot open it as a port ({error})", "Give a serial device, or udp:HOST:PORT"
        raise InputError(name, *REMEDIES.get(getattr(error, "errno", 0), unknown)) from None


def _address(name: str, address: str) -> Address:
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


def _network_port(scheme: str, address: Address, trusted: Callable[[bytes], bool]) -> Port:
    if scheme == "tcp":
        return StreamPort(_stream(address, CONNECT_S), lambda: _stream(address, 0.0))
    with contextlib.ExitStack() as on_failure:
        channel = on_failure.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        channel.setblocking(False)
        (channel.connect if scheme == "udpout" else channel.bind)(address)
        on_failure.pop_all()
    return DatagramPort(channel, None if scheme == "udpout" else trusted)


def _stream(address: Address, timeout_s: float) -> Channel:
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

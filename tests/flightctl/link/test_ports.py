import socket

import pytest

from flightctl.errors import InputError
from flightctl.link import transports
from flightctl.link.framer import scan
from flightctl.link.ports import open_port
from hil.bench.clocks import pseudo_terminal
from tests.helpers import frames_of, heartbeat
from tests.sitl.vehicle import free_udp_port


def test_a_full_line_drops_whole_frames_and_never_blocks():
    frame = frames_of(heartbeat())[0].data
    with pseudo_terminal() as (far, name), open_port(name) as port:
        for _ in range(20_000):
            port.write(frame)
        received = b""
        while data := far.read(0.2):
            received += data
            port.write(b"")
    assert 0 < len(received) < 20_000 * len(frame)
    assert len(scan(received)[0]) * len(frame) == len(received)


def test_an_unplugged_port_is_silent_and_then_reopens(tmp_path, monkeypatch):
    monkeypatch.setattr(transports, "REOPEN_S", 0.0)
    link = tmp_path / "usb"
    with pseudo_terminal() as (_, name):
        link.symlink_to(name)
        port = open_port(str(link))
    link.unlink()
    with port:
        assert port.read(0.01) == port.read(0.01) == b""
        port.write(b"lost")
        with pseudo_terminal() as (far, name):
            link.symlink_to(name)
            port.read(0.0)
            far.write(b"back")
            assert port.read(2.0) == b"back"


def test_udp_answers_its_caller():
    number = free_udp_port()
    with open_port(f"udpout:127.0.0.1:{number}") as caller:
        caller.write(b"too early")
        assert caller.read(0.05) == b""
        with open_port(f"udp:{number}") as listener:
            caller.write(b"ping")
            assert listener.read(2.0) == b"ping"
            listener.write(b"pong")
            assert caller.read(2.0) == b"pong"


def test_tcp():
    with socket.create_server(("127.0.0.1", 0)) as server:
        name = f"tcp:127.0.0.1:{server.getsockname()[1]}"
        with open_port(name) as port, server.accept()[0] as peer:
            port.write(b"ping")
            assert peer.recv(9) == b"ping"
    with pytest.raises(InputError, match="nothing listens"):
        open_port(name)


def test_a_busy_port_is_refused():
    with pseudo_terminal() as (_, device):
        for name in device, f"udp:127.0.0.1:{free_udp_port()}":
            with open_port(name), pytest.raises(InputError, match="busy"):
                open_port(name)

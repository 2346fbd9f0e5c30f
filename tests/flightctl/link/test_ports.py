import os
import socket

import pytest

from flightctl.errors import InputError
from flightctl.link import datagrams, ports, transports
from flightctl.link.framer import scan
from flightctl.link.ports import open_port
from hil.bench.clocks import pseudo_terminal
from tests.helpers import frames_of, heartbeat
from tests.sitl.vehicle import free_udp_port


def test_commands_do_not_wait_in_the_kernel_for_a_line_that_stopped(monkeypatch):
    monkeypatch.setattr(transports, "STALE_S", 0.0)
    old, new = (frame.data for frame in frames_of(heartbeat(1), heartbeat(2)))
    with pseudo_terminal() as (far, name), open_port(name) as port:
        for _ in range(20_000):
            port.write(old)
        port.read(0.0)
        port.write(new)
        received = b""
        while not received.endswith(new):
            data = far.read(20.0)
            assert data
            received += data
    assert len(received) < 4096 + 200  # So much had reached the far end's own buffer.
    assert scan(received)[0][-1].data == new


def test_a_tcp_peer_that_stopped_reading_is_dropped(monkeypatch):
    monkeypatch.setattr(transports, "STALE_S", 0.0)
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        open_port(f"tcp:127.0.0.1:{server.getsockname()[1]}") as port,
    ):
        for _ in range(5000):
            port.write(bytes(4096))
            port.read(0.0)
            if port.lost:
                break
        assert port.lost


def test_a_udp_listener_keeps_to_its_source_until_that_falls_silent(monkeypatch):
    number = free_udp_port()
    with (
        open_port(f"udp:{number}", trusted=lambda data: data != b"noise") as listener,
        open_port(f"udpout:{number}") as first,
        open_port(f"udpout:{number}") as second,
    ):

        def heard(sender, data):
            sender.write(data)
            return listener.read(20.0)

        monkeypatch.setattr(datagrams, "PEER_LIFE_S", 1e6)
        said = heard(second, b"noise"), heard(first, b"one"), heard(second, b"two")
        assert said == (b"", b"one", b"")
        listener.write(b"answer")
        assert (first.read(20.0), second.read(0.0)) == (b"answer", b"")
        monkeypatch.setattr(datagrams, "PEER_LIFE_S", 0.0)
        assert heard(second, b"two") == b"two"


def test_a_dead_port_is_waited_on_and_seldom_retried(monkeypatch):
    waits_s, tries = [], []
    with pseudo_terminal() as (_, name):
        port = open_port(name)
    with port:
        port.read(20.0)
        monkeypatch.setattr(ports, "_device", lambda *_: tries.append(1) or os.close(-1))
        monkeypatch.setattr(transports.time, "monotonic", lambda: 1e12 + sum(waits_s))
        monkeypatch.setattr(transports.select, "select", lambda *a: [waits_s.append(a[3])])
        while sum(waits_s) < 5:
            port.read(0.125)
    assert (port.lost, len(waits_s), len(tries)) == (True, 40, 10)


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


def test_a_failed_write_is_not_held_against_the_next_connection(monkeypatch):
    monkeypatch.setattr(transports, "REOPEN_S", 0.0)
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        open_port(f"tcp:127.0.0.1:{server.getsockname()[1]}") as port,
    ):
        server.accept()[0].close()
        while not port.lost:
            port.write(b"lost")
        port.read(0.0)
        with server.accept()[0] as peer:
            peer.send(b"back")
            assert port.read(2.0) == b"back"


def test_a_busy_port_is_refused():
    with pseudo_terminal() as (_, device):
        for name in device, f"udp:127.0.0.1:{free_udp_port()}":
            with open_port(name), pytest.raises(InputError, match="busy"):
                open_port(name)

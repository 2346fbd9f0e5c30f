import os
import signal
import socket
import sys

import pytest

from flightctl.link.ports import open_port
from flightctl.link.signing import LinkId
from flightctl.runtime.calls import Signal
from flightctl.safety.events import Event
from hil.bench.clocks import pseudo_terminal
from tests.flightctl.host.far import LOITER, Far, Runtime, replayed
from tests.helpers import frames_of, heartbeat
from tests.sitl.vehicle import free_udp_port

KEY = bytes(range(32))
# On one core, with a loop that SIGUSR1 sets spinning in the middle of a frame.
SPINNING = """
import os, signal, sys
from flightctl.cli.main import main
from flightctl.link.line import Line

def tear(line, data):
    line.port.write(bytes([0xFD, 54, 0, 0, 0, 1, 191, 253, 0, 0]))
    while True:
        pass

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
signal.signal(signal.SIGUSR1, lambda *_: setattr(Line, "write", tear))
sys.exit(main())
"""


@pytest.fixture
def log(tmp_path):
    return tmp_path / "flight.tlog"


def assert_handed_back(far):
    assert {pulses for _, pulses in far.overrides[-3:]} == {(0, 0, 0, 0)}
    assert far.mode == LOITER


def test_sigterm_hands_back(policy_file, log):
    with pseudo_terminal() as (port, name), Runtime(name, policy_file, log, "--json") as runtime:
        (far := Far(port)).engage()
        runtime.end(far, runtime.pid)
        events, notes = runtime.events, runtime.stderr.read()
    assert_handed_back(far)
    assert runtime.returncode == 0
    assert {"ready", "engaged", "stopping", "released"} <= set(events)
    assert "ok      takeover switch: RC7_OPTION is 46" in notes
    stopping = next(call for call in replayed(log) if Signal.STOPPING in call.signals)
    assert stopping.sent[0][10:18] == bytes(8)


def test_a_killed_job_leaves_the_loop_to_hand_back_and_finish_the_log(policy_file, log):
    with pseudo_terminal() as (port, name), Runtime(name, policy_file, log) as runtime:
        (far := Far(port)).engage()
        runtime.end(far, -runtime.pid, signal.SIGKILL)
        with open_port(name):  # No orphan has it.
            assert_handed_back(far)
    assert any(Event.WATCHDOG_LOST in call.events for call in replayed(log))


def test_a_killed_loop_is_rescued_at_its_udp_peer_with_signing(policy_file, log, tmp_path):
    (key_file := tmp_path / "key").write_text(KEY.hex())
    number, options = free_udp_port(), ("--json", "--signing-key", key_file)
    with (
        open_port(f"udpout:{number}") as port,
        socket.socket(type=socket.SOCK_DGRAM) as stranger,
        Runtime(f"udp:{number}", policy_file, log, *options) as runtime,
    ):
        runtime.stderr.readline()
        stranger.sendto(frames_of(heartbeat())[0].data, ("127.0.0.1", number))
        (far := Far(port, KEY)).engage()
        runtime.end(far, runtime.loop, signal.SIGKILL)
        assert "loop_lost" in runtime.events
        assert "without a valid signature" in runtime.stderr.read()
    assert_handed_back(far)
    assert runtime.returncode == 1
    assert {one.get_link_id() for one in far.heard} == {LinkId.LOOP, LinkId.WATCHDOG}
    assert any(Event.LOOP_LOST in call.events for call in replayed(log))
    assert KEY not in log.read_bytes()


def test_a_hung_loop_is_rescued_on_the_port_that_it_reopened(policy_file, log, tmp_path):
    link = tmp_path / "usb"
    with pseudo_terminal() as (second, second_name):
        with pseudo_terminal() as (first, name):
            link.symlink_to(name)
            runtime = Runtime(link, policy_file, log, "--json")
            far = Far(first)
            far.until(lambda: far.heard)
            link.unlink()
        with runtime:
            link.symlink_to(second_name)
            far.port = second
            far.engage()
            runtime.end(far, runtime.loop, signal.SIGSTOP)
    assert_handed_back(far)
    assert runtime.returncode == 1
    assert any(Signal.PORT_LOST in call.signals for call in replayed(log))


def test_a_loop_that_spins_in_the_middle_of_a_frame_costs_no_release(policy_file, log):
    command = sys.executable, "-c", SPINNING
    with (
        pseudo_terminal() as (port, name),
        Runtime(name, policy_file, log, command=command) as runtime,
    ):
        (far := Far(port)).engage()
        runtime.end(far, runtime.loop, signal.SIGUSR1)
    assert_handed_back(far)
    sent = [frame for call in replayed(log) for frame in call.sent]
    releases = sum(frame[7] == 70 and frame[10:18] == bytes(8) for frame in sent)
    assert releases == sum(not any(pulses_us) for _, pulses_us in far.overrides)


def test_a_blocked_screen_and_a_full_disk_stop_nothing(policy_file):
    unread, blocked = os.pipe2(os.O_NONBLOCK)
    os.write(blocked, bytes(2**20))
    os.set_blocking(blocked, True)
    with (
        open(unread),
        open(blocked, "w"),
        pseudo_terminal() as (port, name),
        Runtime(name, policy_file, "/dev/full", stdout=blocked, stderr=blocked) as runtime,
    ):
        (far := Far(port)).engage()
        far.until(lambda: Event.LOG_FAILED.text in far.texts)
        runtime.end(far, runtime.loop, signal.SIGINT)
    assert_handed_back(far)
    assert runtime.returncode == 1

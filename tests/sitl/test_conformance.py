"""The bench's autopilot and ArduPilot itself, held to the same rules of RC_CHANNELS_OVERRIDE.

A tick is one RC_CHANNELS at 50 Hz. SITL waits for our physics, so no test depends on real time.
"""

import contextlib
import itertools
import select
import socket
import threading

import pytest
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.ardupilot import Mode
from flightctl.link.framer import Framer, Packer
from flightctl.link.messages import request_stream
from hil.aircraft.base import CALM
from hil.aircraft.feel import feel_of
from hil.aircraft.r50 import R50
from hil.bench.autopilot import Autopilot
from hil.physics.body import Body
from hil.physics.exchange import Exchange
from hil.physics.linkage import Linkage
from tests.sitl.vehicle import LOOPBACK, helicopter, needs_sitl

CHANNELS = mavlink.MAVLINK_MSG_ID_RC_CHANNELS
PILOT_US, OURS_US = [1510, 1490, 1100, 1520], [1600, 1400, 1300, 1450]
LEAVE = 65535


class Line:
    def __init__(self, step):
        """`step` takes bytes and the radio's channels, runs a while, and returns bytes."""
        self._step, self._framer, self._packers = step, Framer(), {}
        self.switch_us = 2000
        self.tick(request_stream(1, CHANNELS, 50))

    def tick(self, message=None, system=255):
        packer = self._packers.setdefault(system, Packer(system, 191))
        sent = packer.pack(message) if message else b""
        for _ in range(1000):
            radio_us = [*PILOT_US, 1000, 1000, self.switch_us, 1000]
            frames, sent = self._framer.feed(self._step(sent, radio_us)), b""
            for frame in frames:
                if frame.message_id == CHANNELS:
                    return list(frame.fields()[1:17])
        raise AssertionError("no RC_CHANNELS")

    def wait(self, ticks, message=None):
        return [self.tick(message) for _ in range(ticks)][-1]

    def ticks_until(self, sticks_us, message=None):
        return next(n for n in range(1, 200) if self.tick(message)[:4] == sticks_us)


def override(*first_us, ninth_us=0):
    channels_us = (*first_us, *[LEAVE] * 8)[:8]
    return mavlink.MAVLink_rc_channels_override_message(1, 1, *channels_us, ninth_us)


def bench():
    autopilot = Autopilot(Mode.ACRO)

    def step(sent, radio_us):
        autopilot.receive(sent)
        return b"".join(autopilot.step(radio_us, [0.0] * 12))

    return contextlib.nullcontext(step)


@contextlib.contextmanager
def sitl(folder, parameter_file):
    linkage, booted = Linkage(feel_of(R50), {}), threading.Event()
    exchange = Exchange(lambda: Body(R50(), linkage, itertools.repeat(CALM)))

    def run_a_frame():
        packet, sender = physics.recvfrom(99)
        physics.sendto(exchange.answer(packet, sender), sender)

    def run_freely():
        while not booted.is_set():
            run_a_frame()

    def step(sent, radio_us):
        vehicle.link.sendall(sent)
        vehicle.transmit(radio_us)
        run_a_frame()
        select.select([physics], [], [], 20)  # It has done all that it does in this frame.
        return vehicle.link.recv(65536) if select.select([vehicle.link], [], [], 0)[0] else b""

    with socket.socket(type=socket.SOCK_DGRAM) as physics:
        physics.bind((LOOPBACK, 0))
        physics.settimeout(20)
        (booting := threading.Thread(target=run_freely, daemon=True)).start()
        port = "--sim-port-out", str(physics.getsockname()[1])
        with helicopter(folder, parameter_file, f"JSON:{LOOPBACK}", port) as vehicle:
            booted.set()
            booting.join()
            yield step


@pytest.fixture(scope="module", params=["bench", pytest.param("sitl", marks=needs_sitl)])
def shared_line(request, tmp_path_factory):
    if request.param == "bench":
        autopilot = bench()
    else:
        parameters = request.getfixturevalue("data") / "ardupilot-heli" / "raw.parm"
        autopilot = sitl(tmp_path_factory.mktemp("sitl"), parameters)
    with autopilot as step:
        yield Line(step)


@pytest.fixture
def line(shared_line):
    shared_line.switch_us = 2000
    assert shared_line.wait(50)[:4] == PILOT_US
    return shared_line


def test_a_command_is_echoed_one_tick_later(line):
    for lateral_us in range(1600, 1650):
        assert line.tick(override(lateral_us, *OURS_US[1:]))[:4] == [lateral_us, *OURS_US[1:]]


def test_0_releases_a_channel_and_65535_leaves_it(line):
    line.tick(override(*OURS_US))
    assert line.tick(override(0, LEAVE, 0, LEAVE))[:4] == [1510, 1400, 1100, 1450]


def test_65534_is_taken_literally(line):
    assert line.tick(override(LEAVE, LEAVE, 65534))[:4] == [1510, 1490, 65534, 1520]


def test_from_channel_9_on_65534_releases_and_0_leaves(line):
    before_us = line.tick()[8]
    ninths_us = [line.tick(override(ninth_us=one))[8] for one in (1700, 0, LEAVE, 65534)]
    assert ninths_us == [1700, 1700, 1700, before_us]


@pytest.mark.parametrize("meanwhile", [None, override()], ids=["silence", "65535"])
def test_a_command_expires_after_the_override_time(line, meanwhile):
    assert line.tick(override(*OURS_US))[:4] == OURS_US
    assert line.ticks_until(PILOT_US, meanwhile) == 15


def test_only_the_ground_stations_system_is_obeyed(line):
    for system in 1, 254:
        assert line.tick(override(*OURS_US), system)[:4] == line.tick()[:4] == PILOT_US


def test_the_switch_takes_the_sticks_and_gives_them(line):
    """It is read at every fifth tick, so it is moved at each of the five."""
    ours, taken, given = override(*OURS_US), set(), set()
    for phase in range(6):  # The first move comes at any of them.
        line.wait(5 + phase, ours)
        line.switch_us = 1000
        taken.add(line.ticks_until(PILOT_US, ours))
        assert line.wait(20 + phase, ours)[:4] == PILOT_US
        line.switch_us = 2000
        given.add(line.ticks_until(OURS_US, ours))
    assert (taken, given) == ({*range(12, 17)}, {*range(13, 18)})


def test_the_middle_of_the_switch_changes_nothing(line):
    line.switch_us = 1500
    assert line.wait(30, override(*OURS_US))[:4] == OURS_US


def test_overriding_the_switchs_channel_defeats_it(line):
    ours = override(*OURS_US, LEAVE, LEAVE, 2000)
    line.tick(ours)
    line.switch_us = 1000
    assert line.wait(30, ours)[:4] == OURS_US

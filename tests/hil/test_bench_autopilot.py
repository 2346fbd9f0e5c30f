"""The bench's autopilot, its line, and the people at it."""

import os
import socket
from random import Random

import pytest
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link import ardupilot, messages
from flightctl.link.ardupilot import Mode
from flightctl.link.framer import Packer, scan
from flightctl.link.ports import open_port
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.operator import choice
from flightctl.runtime.setup import Setup
from flightctl.safety.events import Event
from hil.aircraft.hangar import hangar_of
from hil.aircraft.noise import LIGHT_GUSTS
from hil.aircraft.r50 import REFERENCE
from hil.bench.autopilot import Autopilot
from hil.bench.conditions import Wire
from hil.bench.keyboard import FAULTS, Keyboard
from hil.bench.line import Line
from hil.bench.lockstep import lockstep
from hil.bench.station import Station
from hil.bench.timing import Timing
from hil.bench.trial import Trial
from hil.bench.world import World


class Radio:
    def __init__(self, **parameters):
        self.autopilot, self.sent = Autopilot(Mode.ACRO, parameters), []

    def lateral_us(self, steps, pulse_us=None, switch_us=2000, system=255, heard=True):
        if pulse_us is not None:
            self.ask(ardupilot.Overrides(1, [1]).of((pulse_us,)), system)
        for _ in range(steps):
            radio_us = [1500] * 4 + [1000, 1000, switch_us, 2000] if heard else None
            self.sent += scan(b"".join(self.autopilot.step(radio_us, [0.0] * 12)))[0]
        return self.autopilot.receiver.channels_us[0]

    def ask(self, message, system=255):
        self.autopilot.receive(Packer(system, 191).pack(message))


def test_overrides_are_taken_as_ardupilot_does():
    lateral_us = Radio().lateral_us
    assert lateral_us(16, 1600) == 1500  # The switch has only just gone high.
    assert lateral_us(1, 1600, system=254) == 1500
    assert lateral_us(1, 1600) == 1600
    assert lateral_us(10, ardupilot.LEAVE_US) == 1600
    assert lateral_us(5) == 1500
    assert (lateral_us(1, 1600), lateral_us(1, ardupilot.RELEASE_US)) == (1600, 1500)
    assert lateral_us(1, 65534) == 65534
    assert [lateral_us(8, 1600, switch_us=1000) for _ in range(2)] == [1600, 1500]


@pytest.mark.parametrize(("life_s", "steps"), [(0, 0), (0.2, 10), (3, 150), (-1, 200)])
def test_parameters_govern_it(life_s, steps):
    radio = Radio(RC_OVERRIDE_TIME=life_s, RC7_OPTION=0, SYSID_MYGCS=7)
    radio.ask(ardupilot.Overrides(1, [1]).of((1600,)), system=7)
    assert [radio.lateral_us(1, switch_us=1000) for _ in range(200)].count(1600) == steps


def test_overrides_mask_the_radio_failsafe():
    radio = Radio()
    radio.lateral_us(20)
    for _ in range(100):
        radio.lateral_us(1, 1600, heard=False)
    assert radio.autopilot.mode == Mode.ACRO
    assert radio.lateral_us(55, heard=False) == 1600  # Nothing has replaced it.
    assert radio.autopilot.mode == Mode.RTL


@pytest.mark.parametrize("name", ["HEARTBEAT", "SYS_STATUS", "GPS_RAW_INT", "EKF_STATUS_REPORT"])
def test_a_stream_comes_as_often_as_it_is_asked_for(name):
    radio, stream = Radio(), getattr(mavlink, f"MAVLINK_MSG_ID_{name}")
    radio.ask(messages.request_stream(1, stream, 10))
    radio.ask(messages.request_stream(1, mavlink.MAVLINK_MSG_ID_ODOMETRY, 10))
    radio.lateral_us(100)
    assert [frame.decode().result for frame in radio.sent[:2]] == [0, mavlink.MAV_RESULT_DENIED]
    assert sum(frame.message_id == stream for frame in radio.sent) == 20


def carried(wire, steps=100, size=100):
    line = Line(Random(0))
    every = ((i, line.carry([bytes([i]) * size], wire)) for i in range(steps))
    return [(0.02 * i + after_s, data) for i, arrivals in every for after_s, data in arrivals]


def test_a_line_delays_limits_and_keeps_order():
    assert carried(Wire(delay_ms=35))[0][0] == pytest.approx(0.035)
    assert sum(len(data) for _, data in carried(Wire(baud=9600))) == pytest.approx(1920, abs=100)
    assert all(round(at_s / 0.016, 6) % 1 == 0 for at_s, _ in carried(Wire(burst_ms=16)))
    jittered = b"".join(data for _, data in carried(Wire(jitter_ms=80), size=1))
    assert jittered == bytes(range(len(jittered)))
    assert len(carried(Wire(loss=0.3), 250)) == pytest.approx(175, abs=20)


def test_a_tick_is_missed_only_if_the_bench_was_on_time():
    timing = Timing()
    for step, (late_s, answer_s) in enumerate(
        [(0, 0.001), (0, None), (0.015, None), (0, 0.002)], 1
    ):
        timing.step(late_s, 0.02 * step + late_s, asks=True, time_s=0.02 * step)
        if answer_s:
            timing.answered(0.02 * step + answer_s)
    facts = timing.facts()
    assert (facts["missed_ticks"], facts["late_bench_steps"]) == (1, 1)
    assert facts["misses"] == [{"time_s": 0.06, "bench_late": True}]
    assert (facts["latency_ms"]["p50"], facts["latency_ms"]["max"]) == (1, 42)


def attended(policy, attendant):
    trial = Trial(World(hangar_of(REFERENCE), LIGHT_GUSTS, seed=0))
    calls, attend = lockstep(trial, Endpoint(Setup(policy))), attendant(trial).attend

    def fly(seconds):
        for _ in range(round(50 * seconds)):
            attend()
            next(calls)

    return trial, fly


def test_a_person_flips_the_switch_and_pulls_the_cable(policy):
    (keys, typed), told = os.pipe(), []
    trial, fly = attended(policy, lambda trial: Keyboard(trial, keys, told.append))
    engaged = []
    for key in "x\x1b[B", " ", "u", "u ", " ":
        os.write(typed, key.encode())
        fly(4)
        engaged.append(trial.witness.engaged)
    assert engaged == [False, True, False, False, True]
    assert f"  runtime: {Event.STATE_SILENT.text}" in told
    os.write(typed, "".join(FAULTS).encode())
    fly(0.1)
    assert trial.world.conditions.aircraft.lost_tail
    os.close(keys)
    os.close(typed)


def test_a_ground_station_sees_a_helicopter_and_reaches_the_runtime(policy):
    with socket.socket(type=socket.SOCK_DGRAM) as station:
        station.bind(("127.0.0.1", 0))
        station.settimeout(5)
        with open_port(f"udpout:127.0.0.1:{station.getsockname()[1]}") as port:
            _, fly = attended(policy, lambda trial: Station(trial, port))
            fly(0.02)
            data, vehicle = station.recvfrom(65536)
            asks = (
                mavlink.MAVLink_param_request_list_message(1, 1),
                mavlink.MAVLink_mission_request_list_message(1, 1),
                choice(1, 0),
            )
            station.sendto(b"".join(map(Packer(255, 190).pack, asks)), vehicle)
            station.setblocking(False)
            for _ in range(16):
                fly(0.2)
                data += b"".join(iter(lambda: _datagram(station), b""))
    seen = {(frame.component, frame.decode().get_type()): frame.decode() for frame in scan(data)[0]}
    assert seen[1, "HEARTBEAT"].type == mavlink.MAV_TYPE_HELICOPTER
    assert seen[1, "GLOBAL_POSITION_INT"].relative_alt == pytest.approx(15_000, abs=1000)
    assert seen[1, "PARAM_VALUE"].param_index == seen[1, "PARAM_VALUE"].param_count - 1
    assert (seen[1, "MISSION_COUNT"].count, seen[191, "COMMAND_ACK"].result) == (0, 0)
    assert (191, "STATUSTEXT") in seen


def _datagram(channel):
    try:
        return channel.recv(65536)
    except BlockingIOError:
        return b""

import itertools
import json
import math
import socket
import struct
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from flightctl.cli.main import main
from flightctl.state import GRAVITY_MPS2, angles_of
from hil.aircraft.base import CALM
from hil.aircraft.feel import feel_of
from hil.aircraft.r50 import R50, TRIM, Variant
from hil.physics.body import Body
from hil.physics.exchange import Exchange
from hil.physics.linkage import Linkage, controls_of
from tests.helpers import COMMAND

FEEL = feel_of(R50)
LINKAGE = Linkage(FEEL, {})


def mixed(roll, pitch, collective, tail, motor_us=1660):
    """As measured on ArduPilot."""
    c = 1600 + 140 * collective
    swash = c + 390 * roll + 225 * pitch, c - 390 * roll + 225 * pitch, c - 450 * pitch
    return [*map(round, (*swash, 1500 + 400 * tail)), 0, 0, 0, motor_us]


def packet(count, rate_hz=1200, servos_us=(1500,) * 8):
    return struct.pack("<HHI16H", 18458, rate_hz, count, *servos_us, *[0] * 8)


def body(wind=CALM, aircraft=R50):
    return Body(aircraft(), LINKAGE, itertools.repeat(wind))


def run(one, seconds, collective, motor_us=1660):
    servos_us = mixed(TRIM[0], -TRIM[1], collective, TRIM[3], motor_us)
    return [one.run(servos_us, 1 / 200) for _ in range(round(200 * seconds))]


@given(st.tuples(*[st.floats(-1, 1)] * 4))
def test_the_swashplate_is_unmixed(controls):
    assert controls_of(mixed(*controls)) == pytest.approx(controls, abs=0.004)


def test_each_control_acts_as_the_firmware_expects():
    assert LINKAGE.senses == [1, -1, 1, 1]
    feel = feel_of(lambda: R50(Variant(reversed=("longitudinal", "collective", "tail"))))
    assert Linkage(feel, {}).senses == [1, 1, -1, -1]


def test_a_control_becomes_the_stick_that_gave_it_in_the_learned_flight():
    radio = {"RC1_TRIM": 1520, "RC1_MAX": 1900, "RC3_MIN": 1100, "RC3_DZ": 20, "RC3_MAX": 1900}
    sticks = Linkage(FEEL, radio).sticks(mixed(0.5, 0.2, -1, 0))
    assert sticks == pytest.approx((0.42, -0.2, -0.76, 0), abs=0.003)


def test_it_rests_until_the_rotor_is_up_then_flies_and_without_it_falls():
    one = body(wind=(8.0, 0.0, 0.0))
    for state, force in run(one, 1, 1.0, motor_us=1000) + run(one, 9, -0.5):
        assert (*state.position_ned_m, *force) == pytest.approx((0, 0, 0, 0, 0, -GRAVITY_MPS2))
    state, _ = run(one, 1.5, 0.3)[-1]
    assert state.position_ned_m[2] < -1
    assert abs(angles_of(state.attitude)[1]) > 0.1  # It feels the wind.
    state, force = run(one, 10, -0.2, motor_us=1000)[-1]
    assert 0 <= state.position_ned_m[2] < 0.3
    assert (*state.velocity_ned_mps, *force) == pytest.approx((*[0] * 5, -GRAVITY_MPS2), abs=1e-3)
    assert one.hardest_landing_mps > 3


def test_the_imu_adds_up_to_the_motion_through_take_off_and_landing():
    one = body()
    samples = run(one, 8, -0.5) + run(one, 1, 0.4) + run(one, 3, -0.3)
    velocity, attitude = np.zeros(3), Rotation.identity()
    for state, force in samples[1500:]:
        attitude *= Rotation.from_rotvec(np.array(state.rates_body_radps) / 200)
        velocity += (attitude.apply(force) + np.array([0, 0, GRAVITY_MPS2])) / 200
        truth = Rotation.from_quat(state.attitude, scalar_first=True)
        assert (attitude.inv() * truth).magnitude() < 0.003
        if state.position_ned_m[2] < -0.1:
            assert math.dist(velocity, state.velocity_ned_mps) < 0.01
    assert one.hardest_landing_mps > 1


def test_a_frame_is_stepped_once_and_a_restart_begins_again():
    exchange = Exchange(body)

    def time_s(count, sender="a", rate_hz=1000):
        reply = exchange.answer(packet(count, rate_hz), sender)
        return round(json.loads(reply)["timestamp"], 6) if reply else None

    assert [time_s(count) for count in (7, 8, 8, 7, 10)] == [0.001, 0.002, 0.002, None, 0.003]
    assert [time_s(11, "b"), time_s(11, rate_hz=0), time_s(11, rate_hz=500)] == [None, None, 0.005]
    assert [time_s(0, "b"), time_s(0, "b"), time_s(12), time_s(1, "b")] == [
        *(0.001, 0.001),
        *(None, 0.002),
    ]


@given(st.binary(max_size=80))
def test_other_packets_get_no_answer(data):
    assert not Exchange(body).answer(b"\x1b" + data, "a")
    assert not Exchange(body).answer(packet(0) + b"\0" + data, "a")


def test_an_aircraft_that_diverges_is_never_sent():
    class Broken(R50):
        def step(self, sticks, wind_ned_mps):
            self.state = self.state._replace(velocity_ned_mps=(math.nan, 0.0, -1.0))

    exchange = Exchange(lambda: body(aircraft=Broken))
    replies = [exchange.answer(packet(count, 100), "a") for count in range(9)]
    assert not any(b"null" in reply for reply in replies)
    assert (replies[-1], exchange.body.diverged) == (b"", True)


def test_the_command_answers_on_loopback_and_stops_tidily(model_file):
    command = [*COMMAND, "hil", "physics", "--port=0", "--json", "--model", model_file]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as physics,
        socket.socket(type=socket.SOCK_DGRAM) as link,
    ):
        try:
            told = json.loads(physics.stdout.readline())
            assert (told["host"], told["parameters"]) == ("127.0.0.1", {"RC2_REVERSED": 1})
            link.settimeout(60)
            link.connect((told["host"], told["port"]))
            link.send(packet(0, 400))
            reply = link.recv(1024)
        finally:
            physics.terminate()
        assert json.loads(physics.stdout.read())["simulated_s"] == 0.0025
    assert (physics.returncode, reply[:1], reply[-1:], b" " in reply) == (0, b"\n", b"\n", False)


def test_a_busy_port_and_a_model_of_angle_commands_are_refused(model_file, tmp_path, capsys):
    with socket.socket(type=socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 0))
        physics = ["hil", "physics", f"--port={taken.getsockname()[1]}"]
        assert main(physics) == 2
        assert "cannot listen" in capsys.readouterr().err
        (path := tmp_path / "model").write_text(model_file.read_text().replace("ACRO", "STABILIZE"))
        assert main([*physics, f"--model={path}"]) == 2
        assert "passthrough" in capsys.readouterr().err

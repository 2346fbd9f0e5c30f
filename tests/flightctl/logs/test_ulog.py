import struct

import numpy as np
import pytest
from pyulog import ULog

from flightctl.errors import InputError
from flightctl.state import attitude_of
from tests.flightctl.logs.motion import error_of, read, swaying


def message(kind, payload):
    return struct.pack("<Hc", len(payload), kind) + payload


def ulog(nav_state=10, old=False, position_every=1, landed=lambda _: False):
    sticks = "y x z r" if old else "roll pitch throttle yaw"
    topics = {
        "vehicle_local_position": "x y z vx vy vz xy_valid",
        "vehicle_attitude": "q",
        "vehicle_angular_velocity": "xyz",
        "manual_control_setpoint": sticks,
        "vehicle_status": "nav_state arming_state",
        "vehicle_land_detected": "landed",
    }
    types = {"q": "float[4]", "xyz": "float[3]"}
    parts = [b"ULog\x01\x12\x35\x01" + bytes(8)]
    for name, fields in topics.items():
        fields = "".join(f"{types.get(field, 'float')} {field};" for field in fields.split())
        parts.append(message(b"F", f"{name}:uint64_t timestamp;{fields}".encode()))
    parts.append(message(b"P", b"\x10int32_t MAV_TYPE" + struct.pack("<i", 4)))
    for number, name in enumerate(topics):
        parts.append(message(b"A", struct.pack("<BH", 0, number) + name.encode()))
    for step, row in enumerate(swaying(np.arange(600) / 50)):
        row[14] = (row[14] + 1) / 2 if old else row[14]
        samples = (
            [*row[:3], *row[6:9], 1] * (step % position_every == 0),
            attitude_of(*row[3:6]),
            [*row[9:12]],
            [*row[12:]],
            [nav_state, 2] * (step % 25 == 0),
            [landed(step / 50)] * (step % 50 == 0),
        )
        parts += [
            message(b"D", struct.pack(f"<HQ{len(values)}f", number, 20_000 * step, *values))
            for number, values in enumerate(samples)
            if values
        ]
        parts += [message(b"S", ULog.SYNC_BYTES)] * (step % 25 == 0)
    return b"".join(parts)


@pytest.mark.parametrize(
    ("options", "mode"), [({}, "ACRO"), ({"old": True, "nav_state": 15}, "STABILIZE")]
)
def test_a_px4_flight_is_marked_as_one(options, mode):
    flight = read(ulog(**options))
    (stretch,) = flight.stretches
    assert (flight.autopilot, flight.mode, flight.calibration) == ("px4", mode, {})
    assert flight.duration_s > 11.9
    assert error_of(stretch).max() < 1e-5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"nav_state": 2}, "only in POSITION"),
        ({"landed": lambda _: True}, "never armed and airborne"),
        ({"position_every": 5}, "vehicle_local_position at 10 Hz.*logger_topics.txt"),
    ],
)
def test_no_usable_flight(options, cause):
    with pytest.raises(InputError, match=cause):
        read(ulog(**options))


def test_a_cut_and_a_zeroed_block_lose_only_themselves():
    data = ulog()
    middle = len(data) // 2
    before, after = read(data[:middle] + bytes(2048) + data[middle + 2048 : -7]).stretches
    assert len(before.rows) + len(after.rows) > 550
    assert max(error_of(before).max(), error_of(after).max()) < 0.005

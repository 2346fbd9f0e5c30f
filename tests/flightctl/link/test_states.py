import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightctl.link.states import StateStream
from flightctl.state import state_of, wrap_rad

angles, metres = st.floats(-math.pi, math.pi), st.floats(-1000, 1000)


def moving(time_s, north_m=0.0, yaw_rad=0.0):
    return state_of([north_m + 5 * time_s, 0, -10, 0, 0, yaw_rad + time_s, 5, 0, 0, 0, 0, 1])


@given(st.integers(0, 2**32 - 1), st.lists(st.integers(15, 160), max_size=30), angles)
def test_smooth_motion_is_no_reset_at_any_stamp(start_ms, steps_ms, yaw_rad):
    stream, time_ms = StateStream(), 0
    for step_ms in [0, *steps_ms]:
        time_ms += step_ms
        stream.take((start_ms + time_ms) % 2**32, moving(time_ms / 1e3, 0, yaw_rad), time_ms / 1e3)
    assert (stream.resets, stream.broke, stream.rebooted, stream.lag_s) == ([], False, False, 0)


@given(metres.filter(lambda x: abs(x) > 0.31), angles, angles.filter(lambda x: 0.11 < abs(x) < 3.1))
def test_a_reset_is_measured(shift_m, yaw_rad, turn_rad):
    stream = StateStream()
    stream.take(0, moving(0, 0, yaw_rad), 0)
    stream.take(20, moving(0.02, shift_m, yaw_rad + turn_rad), 0.02)
    (reset,) = stream.resets
    assert reset.shift_ned_m == pytest.approx((shift_m, 0, 0), abs=1e-6)
    assert wrap_rad(reset.turn_rad - turn_rad) == pytest.approx(0, abs=1e-6)


@given(st.integers(5000, 2**32 - 10**6))
def test_a_reboot_is_seen_after_any_uptime(uptime_ms):
    stream = StateStream()
    stream.take(uptime_ms, moving(0), 0)
    stream.take(3000, moving(0), 4)
    assert stream.rebooted

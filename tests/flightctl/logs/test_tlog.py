from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymavlink import mavutil

from flightctl.errors import InputError
from flightctl.link.framer import scan
from flightctl.logs.read import flight_in, read_flight
from flightctl.logs.recording import stamped
from flightctl.settings import Settings
from tests.helpers import frames_of, heartbeat, sample


def moving(time_s):
    return [time_s, 0, -10, 0, 0, 0, 1, 0, 0, 0, 0, 0], 1500


def tlog(seconds, stamp_ms=lambda step: 20 * step, beat=lambda _: heartbeat(), motion=moving):
    messages = []
    for step in range(seconds * 50 + 1):
        if stamp_ms(step) is not None:
            row, collective_us = motion(step / 50)
            messages += sample(stamp_ms(step), row, [1500, 1500, collective_us, *[1500] * 4])
            messages += [beat(step / 50)] * (step % 50 == 0)
    return stamped((frame.data for frame in frames_of(*messages)), 1e9)


def spans_s(data):
    """When each stretch starts and ends, by the position that `moving` ties to the time."""
    flight = flight_in(data, Path("test.tlog"), Settings())
    return [tuple(stretch.rows[[0, -1], 0].round(2)) for stretch in flight.stretches]


def test_a_gap_splits_and_a_dropped_sample_is_marked():
    data = tlog(12, lambda step: None if step == 110 or 310 < step < 330 else 20 * step)
    assert spans_s(data) == [(0, 6.2), (6.6, 12)]
    first = flight_in(data, Path("test.tlog"), Settings()).stretches[0]
    assert np.flatnonzero(~first.measured).tolist() == [110]


def test_the_stamps_wrap_is_no_gap_but_a_reboot_is():
    assert spans_s(tlog(8, lambda step: 2**32 - 3000 + 20 * step)) == [(0, 8)]
    assert spans_s(tlog(8, lambda step: 20 * (step % 225))) == [(0, 4), (5, 8)]


def test_only_the_longest_flown_stick_mode_is_used():
    def beat(time_s):
        return heartbeat(mode=0 if time_s < 4 else 1 if time_s < 10 else 5)

    assert spans_s(tlog(30, beat=beat)) == [(4, 9)]


def test_a_take_off_that_the_heartbeat_hides_is_left_out():
    def motion(time_s):
        climb_s = max(time_s - 3, 0)
        row = [
            time_s * bool(climb_s),
            0,
            -climb_s,
            0,
            0,
            0,
            bool(climb_s),
            0,
            -bool(climb_s),
            0,
            0,
            0,
        ]
        return row, 1550 if climb_s else 1200

    assert spans_s(tlog(12, motion=motion)) == [(3.5, 12)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"beat": lambda _: heartbeat(mode=5)}, "only in LOITER"),
        ({"beat": lambda _: heartbeat(armed=False)}, "never armed and airborne"),
        ({"beat": lambda _: heartbeat(landed=True)}, "never armed and airborne"),
        ({"stamp_ms": lambda step: None if step % 5 else 20 * step}, "RC_CHANNELS at 10 Hz"),
    ],
)
def test_no_usable_flight(options, cause):
    with pytest.raises(InputError, match=cause):
        spans_s(tlog(6, **options))


WHOLE = tlog(8)


@given(st.integers(0, len(WHOLE)), st.binary(max_size=600), st.integers(0, 3000))
def test_damage_never_invents_a_sample(at, junk, lost):
    flight = flight_in(WHOLE[:at] + junk + WHOLE[at + lost :], Path("test.tlog"), Settings())
    assert flight.duration_s > 4
    for stretch in flight.stretches:
        assert np.allclose(np.diff(stretch.rows[:, 0]), 0.02, atol=1e-5)


def test_ardupilots_log_agrees_with_pymavlink(data):
    path = data / "ardupilot-heli" / "raw_short.tlog"
    (stretch,) = read_flight(path, Settings()).stretches
    assert 139 < len(stretch.rows) / 50 <= 140.1
    reader, stamp_ms = mavutil.mavlink_connection(str(path)), round(stretch.start_s * 1000) + 2000
    seen = {}
    while len(seen) < 3:
        message = reader.recv_match(type=["ATTITUDE", "LOCAL_POSITION_NED", "RC_CHANNELS"])
        if abs(message.time_boot_ms - stamp_ms) < 5:
            seen[message.get_type()] = message
    reader.close()
    a, p, rc = seen["ATTITUDE"], seen["LOCAL_POSITION_NED"], seen["RC_CHANNELS"]
    state = (
        p.x,
        p.y,
        p.z,
        a.roll,
        a.pitch,
        a.yaw,
        p.vx,
        p.vy,
        p.vz,
        a.rollspeed,
        a.pitchspeed,
        a.yawspeed,
    )
    sticks = [(getattr(rc, f"chan{i}_raw") - 1500) / 500 for i in range(1, 5)]
    assert stretch.rows[100] == pytest.approx([*state, *sticks], abs=1e-3)


@pytest.mark.parametrize("name", ["rate_long", "raw_long"])
def test_a_log_reads_the_same_without_its_overrides(data, name):
    path = data / "ardupilot-heli" / f"{name}.tlog"
    frames = scan(path.read_bytes(), whole=True)[0]
    kept = [frame.data for frame in frames if frame.message_id != 70]
    assert len(frames) - len(kept) > 17_000
    whole, stripped = read_flight(path, Settings()), flight_in(stamped(kept, 1e9), path, Settings())
    assert np.array_equal(whole.stretches[0].rows, stripped.stretches[0].rows)
    assert whole.calibration["RC1_TRIM"] == 1500

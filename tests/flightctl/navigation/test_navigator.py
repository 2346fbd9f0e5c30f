import math
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.framer import Frame
from flightctl.navigation.decoder import MESSAGES
from flightctl.navigation.estimate import Health
from flightctl.navigation.navigator import Navigator
from flightctl.navigation.readings import Fix, Sample
from flightctl.navigation.settings import Navigation
from flightctl.navigation.tracker import Tracker
from flightctl.paths.geodesy import Site
from flightctl.state import GRAVITY_MPS2, row_of
from tests.flightctl.navigation.flights import circling, errors_of, origin_ned_m, rms
from tests.helpers import frames_of, sample


def run(steps, edit=lambda message: [message], **settings):
    """The estimates, and their errors from the truth."""
    navigator, pairs = Navigator(Navigation(**settings)), []
    for truth, messages in steps:
        frames = frames_of(*(one for message in messages for one in edit(message)))
        pairs += [(estimate, truth) for estimate in map(navigator.take, frames) if estimate]
    rows, truths = zip(*((row_of(one.state), row_of(truth)) for one, truth in pairs), strict=True)
    errors = errors_of(rows, truths)
    errors[:, :3] += origin_ned_m(navigator)
    return [estimate for estimate, _ in pairs], errors


def is_good(estimates, errors):
    return estimates[-1].health is Health.GOOD and all(rms(errors[-100:]) < (0.15, 0.1, 1, 3))


def highres(raw):
    force = [count * GRAVITY_MPS2 / 1000 for count in (raw.xacc, raw.yacc, raw.zacc)]
    rest = [
        count / 1000 for count in (raw.xgyro, raw.ygyro, raw.zgyro, raw.xmag, raw.ymag, raw.zmag)
    ]
    return mavlink.MAVLink_highres_imu_message(raw.time_usec, *force, *rest, 0, 0, 0, 0, 0x1FF)


def scaled(raw):
    counts = (getattr(raw, name) for name in raw.fieldnames[1:10])
    return mavlink.MAVLink_scaled_imu_message(raw.time_usec // 1000 % 2**32, *counts)


def of_kind(name, change):
    return lambda message: change(message) if message.get_type() == name else [message]


def altered(name, **changes):
    def change(message):
        for field, how in changes.items():
            setattr(message, field, how(getattr(message, field)))
        return [message]

    return of_kind(name, change)


def test_it_aligns_in_a_banked_turn_within_seconds():
    estimates, errors = run(circling(12))
    assert [one.health for one in estimates[:50:49]] == [Health.ALIGNING] * 2
    assert {one.health for one in estimates[150:]} == {Health.GOOD}
    assert is_good(estimates, errors)


@pytest.mark.parametrize("kinds", [[highres], [scaled], [scaled, highres, lambda raw: raw]])
def test_any_imu_message_serves_and_each_sample_counts_once(kinds):
    estimates, errors = run(circling(12), of_kind("RAW_IMU", lambda raw: [k(raw) for k in kinds]))
    assert is_good(estimates, errors)
    assert set(np.diff([one.stamp_ms for one in estimates])) == {20}


def test_a_fast_imu_stream_replaces_a_slow_one():
    def both(raw):
        return [scaled(raw), raw] if raw.time_usec % 500_000 == 0 else [raw]

    assert is_good(*run(circling(12), of_kind("RAW_IMU", both)))


def test_repeated_fixes_and_the_autopilots_estimate_change_nothing():
    noisy = of_kind("GPS_RAW_INT", lambda fix: [fix, *sample(0, range(12), [1500] * 7), fix])
    assert run(circling(4), noisy)[0] == run(circling(4))[0]


@pytest.mark.parametrize("epoch_us", [17 * 10**14, 3 * 10**11])
def test_a_fix_on_another_clock_is_timed_by_its_arrival(epoch_us):
    assert is_good(*run(circling(12), altered("GPS_RAW_INT", time_usec=lambda us: us + epoch_us)))


def test_fixes_need_no_velocity():
    _, errors = run(circling(20), altered("GPS_RAW_INT", vel=lambda _: 65535, cog=lambda _: 65535))
    assert rms(errors[-100:])[0] < 0.15


def test_it_allows_for_the_antenna():
    arm_m = (-0.9, 0.1, -0.3)
    spreads_m = [
        np.linalg.norm(
            run(circling(20, antenna_body_m=arm_m), antenna_body_m=told)[1][400:, :3].std(0)
        )
        for told in (arm_m, (0, 0, 0))
    ]
    assert spreads_m[0] < 0.08 < 0.5 < spreads_m[1]


def test_the_declination_comes_from_the_fix_or_the_settings():
    for settings, off_deg in ({}, 0), ({"declination_deg": -10}, -22.8):
        errors = run(circling(4, rate_radps=0), **settings)[1]
        assert math.degrees(errors[-1, 8]) == pytest.approx(off_deg, abs=2.5)


def test_a_missing_compass_is_named():
    dead = altered("RAW_IMU", xmag=lambda _: 0, ymag=lambda _: 0, zmag=lambda _: 0)
    assert run(circling(6), dead)[0][-1].health is Health.BAD_COMPASS


def test_a_drifting_barometer_leaves_a_good_gps_height_alone():
    def drift(message):
        message.press_abs += 0.2 * math.sin(message.time_boot_ms / 3000)  # 1.8 m
        return [message]

    assert run(circling(20), of_kind("SCALED_PRESSURE", drift))[1][200:, 2].std() < 0.03


@pytest.mark.parametrize("wrap_us", [2**32, 2**32 * 1000])
def test_a_wrap_of_the_stamps_goes_unnoticed(wrap_us):
    def wrapped(message):
        if hasattr(message, "time_usec"):
            message.time_usec %= wrap_us
        return [message]

    estimates, errors = run(circling(10, start_us=wrap_us // 1000 * 1000 - 5 * 10**6), wrapped)
    assert is_good(estimates, errors)
    assert {one.health for one in estimates[150:]} == {Health.GOOD}
    assert set(np.diff([one.stamp_ms for one in estimates]) % 2**32) == {20}


def test_after_a_reboot_it_aligns_again_in_the_same_frame():
    def rebooted(message):
        if getattr(message, "time_usec", 0) >= 15 * 10**6:
            message.time_usec -= 14 * 10**6
        return [message]

    estimates, errors = run(circling(18), rebooted)
    assert next(one for one in estimates if one.stamp_ms < 10_000).health is Health.ALIGNING
    assert is_good(estimates, errors)


def test_a_ruined_attitude_is_named_and_aligned_anew():
    def knocked(raw):
        raw.xgyro += 10_000 * (15 * 10**6 < raw.time_usec < 15.15 * 10**6)
        return [raw]

    estimates, errors = run(circling(22), of_kind("RAW_IMU", knocked))
    assert Health.DIVERGED in {one.health for one in estimates}
    assert is_good(estimates, errors)


@pytest.fixture(scope="module")
def frames():
    edit = of_kind("RAW_IMU", lambda raw: [highres(raw)])
    return frames_of(*(edit(one)[0] for _, messages in circling(6) for one in messages))


WILD = st.binary(min_size=1, max_size=8) | st.floats(width=32).map(struct.Struct("<f").pack)


@given(
    st.booleans(), st.sampled_from(sorted(MESSAGES)), st.integers(0, 15), WILD, st.integers(1, 9)
)
def test_no_content_of_a_frame_raises_or_lets_a_nan_in(frames, fresh, kind, word, wild, every):
    navigator = Navigator(Navigation())
    for i, frame in enumerate(frames):
        due = i % every == 0 and (fresh or i > 150)
        if due and (frame.message_id == kind or (kind in (26, 27) and i % 2)):
            payload = bytearray(frame.payload.ljust(72, b"\0"))
            payload[4 * word : 4 * word + len(wild)] = wild
            frame = Frame(kind, 1, 1, bytes([0xFD, len(payload), *[0] * 8]) + payload)
        if estimate := navigator.take(frame):
            assert math.isfinite(sum(row_of(estimate.state)))


def test_after_an_hour_the_covariance_is_symmetric_and_positive():
    """With fixes that claim a millimetre, and an outage of a minute in every ten."""
    tracker, site = Tracker(Navigation()), Site(47.0, 8.0)
    noise = np.random.default_rng(0).normal(0, 0.002, (997, 3)).tolist()
    for step in range(3600 * 50):
        time_s, (x, y, z) = step / 50, noise[step % 997]
        force = 30 * y, 30 * z, 30 * x - GRAVITY_MPS2
        estimate = tracker.take(Sample(time_s, (x, y, z), force, (0.4, 0.0, 0.9), 100 * z))
        if step % 10 == 0 and not 300 < time_s % 600 < 360:
            tracker.take(Fix(time_s, 6, site, 400.0, (0.0, 0.0), (0.001, 0.001, 0.001)))
        if step % 1000 == 999:
            covariance = tracker.leg.kalman.covariance
            assert np.array_equal(covariance, covariance.T)
            np.linalg.cholesky(covariance)
    assert estimate.health is Health.GOOD
    assert math.hypot(*estimate.state.position_ned_m) < 0.05

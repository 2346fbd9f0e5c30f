import math

import numpy as np
import pytest

from flightctl.paths.geodesy import Site, offset_ned_m
from flightctl.state import state_of
from hil.bench.sensors import HOME, HOME_ALTITUDE_M, RawSensors
from tests.helpers import frames_of


def sent(name, *fields, **faults):
    """Over 10 s northwards at 4 m/s, 20 m up, with the nose east and rolled 0.2 rad."""
    sensors = RawSensors(np.random.default_rng(0))
    vars(sensors).update(faults)
    states = (
        state_of((0.08 * i, 0, -20, 0.2, 0, math.pi / 2, 4, 0, 0, 0, 0, 0)) for i in range(500)
    )
    messages = [
        one for i, state in enumerate(states) for one in sensors.messages(state, 20_000 * i)
    ]
    rows = [[getattr(one, field) for field in fields] for one in messages if one.get_type() == name]
    return np.array(rows, float)


def test_the_imu_feels_gravity_through_its_vibration():
    rows = sent("RAW_IMU", "xacc", "yacc", "zacc", "xgyro")
    assert rows.mean(axis=0) == pytest.approx([0, -199, -980, 0], abs=15)
    assert all(rows.std(axis=0) > (30, 30, 60, 10))


def test_gps_is_late_and_good_to_two_centimetres():
    faults = {"gps_delay_s": 0.13, "gps_offset_ned_m": (0, 3, 1)}
    time_us, *site, altitude_mm = sent("GPS_RAW_INT", "time_usec", "lat", "lon", "alt", **faults)[
        1:
    ].T
    assert set(np.diff(time_us)) == {200_000}
    level = np.array([offset_ned_m(HOME, Site(*one))[:2] for one in np.transpose(site) / 1e7])
    errors = np.column_stack([level[:, 0] - 4e-6 * time_us, level[:, 1], altitude_mm / 1000])
    assert errors.mean(axis=0) == pytest.approx([-4 * 0.13, 3, HOME_ALTITUDE_M + 19], abs=0.01)
    assert errors.std(axis=0) == pytest.approx([0.02] * 3, rel=0.3)
    assert not len(sent("GPS_RAW_INT", "lat", gps_lost=True))


def test_a_swing_turns_the_field():
    """Its level part is 238 mG, and points 12.8° east of north."""
    ahead = [sent("RAW_IMU", "xmag", compass_swing_rad=swing).mean() for swing in (0, math.pi / 2)]
    assert ahead == pytest.approx([53, 232], abs=8)


def test_a_wrecked_aircraft_and_a_wrapped_clock_still_pack():
    sensors = RawSensors(np.random.default_rng(0))
    for i in range(11):
        state = state_of([1e9 * (-1) ** i] * 12)
        assert frames_of(*sensors.messages(state, 2**32 * 1000 + 20_000 * i))

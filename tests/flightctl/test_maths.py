import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from flightctl import maths
from flightctl.control.setpoint import heading_error_rad
from flightctl.model.curve import JUMP_WIDTH, Curve, effect, stick_for
from flightctl.state import angles_of, attitude_of, wrap_rad

angles = st.tuples(st.floats(-3.1, 3.1), st.floats(-1.5, 1.5), st.floats(-3.1, 3.1))
vectors = st.tuples(*[st.floats(-5, 5)] * 3)


@given(angles, vectors)
def test_rotations_agree_with_scipy(euler, vector):
    rotation, reference = maths.rotation_of(attitude_of(*euler)), Rotation.from_euler("xyz", euler)
    assert maths.to_world(rotation, vector) == pytest.approx(reference.apply(vector), abs=1e-9)
    assert maths.to_body(rotation, vector) == pytest.approx(reference.inv().apply(vector), abs=1e-9)
    assert angles_of(attitude_of(*euler)) == pytest.approx(euler, abs=1e-9)


@given(angles, vectors)
def test_a_turn_is_about_the_body_axes(euler, rates):
    step = maths.scale(rates, 0.02)
    expected = Rotation.from_euler("xyz", euler) * Rotation.from_rotvec(step)
    turned = maths.rotation_of(maths.turn(attitude_of(*euler), step))
    assert np.allclose(turned, expected.as_matrix(), atol=1e-5)


@given(st.floats(-1e6, 1e6))
def test_tanh_is_close_and_bounded(x):
    assert maths.tanh(x) == pytest.approx(math.tanh(x), abs=0.024)
    assert abs(maths.tanh(x)) <= 1 + 1e-15


@given(st.floats(-10, 10), st.floats(-3.1, 3.1))
def test_a_heading_error_goes_the_short_way(heading, error):
    wanted, actual = ((math.cos(a), math.sin(a)) for a in (heading + error, heading))
    assert heading_error_rad(wanted, actual) == pytest.approx(2 * math.sin(error / 2), abs=5e-3)
    assert wrap_rad(error + 2 * math.tau) == pytest.approx(error)


@given(
    st.floats(-0.2, 0.2),
    st.floats(0, 0.1),
    st.floats(0, 0.5),
    st.floats(-0.1, 0.1),
    st.floats(-0.55, 0.55),
)
def test_the_policy_undoes_a_stick_curve(centre, dead_zone, expo, skew, wanted):
    curve = Curve(centre, dead_zone, expo, skew)
    assert effect(curve, stick_for(curve, wanted)) == pytest.approx(wanted, abs=JUMP_WIDTH)

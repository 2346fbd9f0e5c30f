"""The aircraft's state, its four controls, and the rate at which both are sampled."""

from collections.abc import Sequence
from math import atan2, cos, hypot, pi, sin, tau  # `flatten` knows them only by their bare names.
from typing import NamedTuple

from flightctl.maths import Quaternion, Vector, rotation_of

RATE_HZ = 50
STEP_S = 1 / RATE_HZ
STEP_MS = 1000 // RATE_HZ
SLOWEST_LOG_HZ, LONGEST_BRIDGE_MS = 20, 110  # What a log must keep to, to be learned from.
GRAVITY_MPS2 = 9.80665

CONTROLS = ("lateral", "longitudinal", "collective", "tail")
Sticks = tuple[float, float, float, float]  # In the order of CONTROLS, each from -1 to 1.


class State(NamedTuple):
    position_ned_m: Vector
    attitude: Quaternion
    velocity_ned_mps: Vector
    rates_body_radps: Vector


def as_sticks(values: Sequence[float]) -> Sticks:
    return values[0], values[1], values[2], values[3]


def attitude_of(roll_rad: float, pitch_rad: float, yaw_rad: float) -> Quaternion:
    cr, sr = cos(roll_rad / 2), sin(roll_rad / 2)
    cp, sp = cos(pitch_rad / 2), sin(pitch_rad / 2)
    cy, sy = cos(yaw_rad / 2), sin(yaw_rad / 2)
    return (
        cr * cp * cy + sr * sp * sy,
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
    )


def angles_of(attitude: Quaternion) -> Vector:
    """Roll, pitch and yaw in radians."""
    north, east, down = rotation_of(attitude)
    return (
        atan2(down[1], down[2]),
        atan2(-down[0], hypot(down[1], down[2])),
        atan2(east[0], north[0]),
    )


def state_of(row: Sequence[float]) -> State:
    """From the 12 numbers of a log: position, roll, pitch, yaw, velocity and body rates."""
    return State(
        (row[0], row[1], row[2]),
        attitude_of(row[3], row[4], row[5]),
        (row[6], row[7], row[8]),
        (row[9], row[10], row[11]),
    )


def row_of(state: State) -> tuple[float, ...]:
    """The inverse of `state_of`."""
    position, attitude, velocity, rates = state
    return position + angles_of(attitude) + velocity + rates


def wrap_rad(angle_rad: float) -> float:
    return (angle_rad + pi) % tau - pi

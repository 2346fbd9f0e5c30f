"""The competition's helicopter, what a policy sees of it, and its score.

The constants are those of the 2008 competition; the model is by Abbeel, Coates and Ng.
"""

import math
from typing import NamedTuple

from flightctl.maths import (
    Vector,
    add,
    clamp,
    dot,
    follow,
    rotation_of,
    scale,
    subtract,
    to_body,
    to_world,
    turn,
)
from flightctl.state import State

STEPS, STEP_S = 6000, 0.1
EULER_STEPS = 10
EULER_S = STEP_S / EULER_STEPS

GRAVITY_MPS2 = 9.81
DRAG_PER_S = 0.18, 0.43, 0.49
DAMPING_PER_S = 12.78, 10.12, 8.16
TORQUE_RADPS2 = 33.04, -33.32, 70.54  # For a unit of aileron, elevator and rudder.
THRUST_MPS2 = -42.15  # For a unit of collective.
SIDE_THRUST_MPS2 = -0.54
MOST_WIND_MPS = 5.0  # Along north, and along east.

NOISE_MPS2 = 0.1941, 0.2975, 0.6058
NOISE_RADPS2 = 0.1508, 0.2492, 0.0734
NOISE_GAIN, NOISE_SHARE = 2.0, 0.2

MOST_M, MOST_MPS, MOST_RADPS = 20.0, 5.0, 4 * math.pi
LEAST_QW = math.cos(math.radians(15))
CRASHED_COST = 3 * (MOST_M**2 + MOST_MPS**2 + MOST_RADPS**2) + 1 - LEAST_QW**2  # Each step left.

Action = tuple[float, float, float, float]  # Aileron, elevator, rudder and collective.


class Observation(NamedTuple):
    velocity_body_mps: Vector
    position_body_m: Vector
    rates_body_radps: Vector
    attitude_xyz: Vector  # The quaternion without its scalar part.


class Noise(NamedTuple):
    body_mps2: Vector
    body_radps2: Vector


def observe(state: State) -> Observation:
    rotation = rotation_of(state.attitude)
    return Observation(
        to_body(rotation, state.velocity_ned_mps),
        to_body(rotation, state.position_ned_m),
        state.rates_body_radps,
        state.attitude[1:],
    )


def cost_of(seen: Observation) -> float:
    """Minus the reward."""
    velocity, position, rates, attitude = seen
    translation = dot(velocity, velocity) + dot(position, position)
    return translation + dot(rates, rates) + dot(attitude, attitude)


def next_noise(noise: Noise, linear_normals: Vector, angular_normals: Vector) -> Noise:
    linear = scale(_each(NOISE_MPS2, linear_normals), NOISE_GAIN)
    angular = scale(_each(NOISE_RADPS2, angular_normals), NOISE_GAIN)
    return Noise(
        follow(noise.body_mps2, linear, NOISE_SHARE),
        follow(noise.body_radps2, angular, NOISE_SHARE),
    )


def advance(
    state: State, action: Action, wind_ned_mps: Vector, noise: Noise
) -> tuple[State, float]:
    """The state one step later, and 1.0 if it stayed within the limits all the while."""
    cyclic_and_tail = clamp(action[0], 1.0), clamp(action[1], 1.0), clamp(action[2], 1.0)
    torque = add(_each(TORQUE_RADPS2, cyclic_and_tail), noise.body_radps2)
    thrust = add((0.0, SIDE_THRUST_MPS2, THRUST_MPS2 * clamp(action[3], 1.0)), noise.body_mps2)
    inside = 1.0
    for _ in range(EULER_STEPS):
        state = _euler_step(state, thrust, torque, wind_ned_mps)
        inside *= _within_limits(state)
    return state, inside


def _euler_step(
    state: State, thrust_body_mps2: Vector, torque_body_radps2: Vector, wind_ned_mps: Vector
) -> State:
    position, attitude, velocity, rates = state
    rotation = rotation_of(attitude)
    # The competition adds the wind to the velocity, and leaves it out along the mast.
    u, v, _ = to_body(rotation, add(velocity, wind_ned_mps))
    drag = _each(DRAG_PER_S, (u, v, to_body(rotation, velocity)[2]))
    north, east, down = to_world(rotation, subtract(thrust_body_mps2, drag))
    spin = subtract(torque_body_radps2, _each(DAMPING_PER_S, rates))
    return State(
        add(position, scale(velocity, EULER_S)),
        turn(attitude, scale(rates, EULER_S)),
        add(velocity, scale((north, east, down + GRAVITY_MPS2), EULER_S)),
        add(rates, scale(spin, EULER_S)),
    )


def _within_limits(state: State) -> float:
    return (
        (_largest(state.position_ned_m) < MOST_M)
        * (_largest(state.velocity_ned_mps) < MOST_MPS)
        * (_largest(state.rates_body_radps) < MOST_RADPS)
        * (state.attitude[0] > LEAST_QW)
    )


def _each(a: Vector, b: Vector) -> Vector:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


def _largest(a: Vector) -> float:
    return max(max(abs(a[0]), abs(a[1])), abs(a[2]))

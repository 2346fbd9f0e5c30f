"""A linear policy with a short memory, which knows gravity and nothing else of the helicopter."""

from typing import NamedTuple

from flightctl.maths import Vector, add, dot, follow, rotation_of, scale, sqrt, subtract
from hil.competition.rules import GRAVITY_MPS2, STEP_S, Action, Observation


class Unit(NamedTuple):
    """The weights of one control. Each sees only the axis that it moves."""

    bias: float = 0.0
    position: float = 0.0
    speed: float = 0.0
    acceleration: float = 0.0
    attitude: float = 0.0
    lean: float = 0.0  # How much of the tilt that balances the wind does not count as an error.
    rate: float = 0.0
    echo: float = 0.0  # Of its own last output.


class Policy(NamedTuple):
    aileron: Unit
    elevator: Unit
    rudder: Unit
    collective: Unit


class Memory(NamedTuple):
    steps: float
    outputs: Action  # Without the biases.
    velocity_body_mps: Vector
    gravity_body_mps2: Vector
    mean_force_body_mps2: Vector  # Sideways and forwards, this is mostly the wind.


# The controller that the competition gave its entrants.
BASELINE = Policy(
    Unit(bias=0.02, position=-0.0196, speed=-0.0367, attitude=-0.7475),
    Unit(position=-0.0185, speed=-0.0322, attitude=0.7904),
    Unit(attitude=-0.1969),
    Unit(bias=0.23, position=0.0513, speed=0.1348),
)


def fresh_memory(seen: Observation) -> Memory:
    zero = 0.0 * seen.attitude_xyz[0]  # Of the observation's number type.
    rest = zero, zero, zero
    return Memory(0.0, rest + (zero,), seen.velocity_body_mps, _gravity(seen), rest)


def act(policy: Policy, memory: Memory, seen: Observation) -> tuple[Action, Memory]:
    gravity = _gravity(seen)
    acceleration = scale(subtract(seen.velocity_body_mps, memory.velocity_body_mps), 1 / STEP_S)
    force = subtract(acceleration, scale(add(gravity, memory.gravity_body_mps2), 0.5))
    mean_force = follow(memory.mean_force_body_mps2, force, 1 / max(memory.steps, 1.0))
    # A small tilt of the quaternion by x turns 2 g x of gravity onto the body's level axes.
    lean_y, lean_x, _ = scale(mean_force, 0.5 / GRAVITY_MPS2)

    (u, v, w), (x, y, z), (p, q, r), (qx, qy, qz) = seen
    du, dv, dw = acceleration
    aileron, elevator, rudder, collective = policy
    last = memory.outputs
    outputs = (
        _output(aileron, (y, v, dv), qx + aileron.lean * lean_x, p, last[0]),
        _output(elevator, (x, u, du), qy - elevator.lean * lean_y, q, last[1]),
        _output(rudder, (0.0, 0.0, 0.0), qz, r, last[2]),
        _output(collective, (z, w, dw), qx * qx + qy * qy, 0.0, last[3]),
    )
    action = (
        aileron.bias + outputs[0],
        elevator.bias + outputs[1],
        rudder.bias + outputs[2],
        collective.bias + outputs[3],
    )
    return action, Memory(memory.steps + 1.0, outputs, seen.velocity_body_mps, gravity, mean_force)


def _gravity(seen: Observation) -> Vector:
    xyz = seen.attitude_xyz
    return scale(rotation_of((sqrt(1.0 - dot(xyz, xyz)),) + xyz)[2], GRAVITY_MPS2)


def _output(unit: Unit, motion: Vector, attitude: float, rate: float, last: float) -> float:
    translation = dot((unit.position, unit.speed, unit.acceleration), motion)
    rotation = unit.attitude * attitude + unit.rate * rate
    return translation + rotation + unit.echo * last

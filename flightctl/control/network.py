"""The policy network. Plain Python that flies, and that is compiled for training.

There is one unit for each axis: tilt right, tilt forward, sink and turn right. A mixer turns their
demands into sticks, and so holds the stick signs and the links between the controls.
"""

from typing import NamedTuple

from flightctl.control.guidance import Guidance
from flightctl.control.setpoint import Setpoint, heading_error_rad, heading_of, to_level
from flightctl.maths import (
    Rotation,
    Vector,
    add,
    clamp,
    dot,
    follow,
    scale,
    shorten,
    subtract,
    tanh,
)
from flightctl.model.curve import Curves, stick_for
from flightctl.model.predict import follow_sticks
from flightctl.state import STEP_S, State, Sticks

WIND_UP = 0.3  # The largest error that is integrated, in metres or radians.
STEADY_MPS = 0.4
SHARE = 0.2  # Of the short memories, which last a tenth of a second.
FADE = 0.95  # Of the pilot's last sticks, which are gone after a second.


class Unit(NamedTuple):
    """One axis's weights. The first nine are those of Ng, Kim, Jordan and Sastry (2003)."""

    bias: float
    error: float
    bend: float
    bend_scale: float
    speed: float
    tilt: float
    squash: float
    squash_scale: float
    linear: float
    # Feedback.
    integral: float
    push: float
    rate: float
    past_rate: float
    cross_rate: float
    past_demand: float
    # Feed-forward.
    velocity: float
    acceleration: float
    jerk: float
    turn: float
    # Limits. A loop that is tight on small errors would swing ever wider on large ones.
    reach: float  # The most that errors and feed-forward may ask for together.
    authority: float  # The share of that which the position and speed errors may ask for.


class Network(NamedTuple):
    units: tuple[Unit, Unit, Unit, Unit]
    mixer: tuple[Sticks, Sticks, Sticks, Sticks]  # For each stick, its share of each demand.
    leash_m: float  # A larger error counts as this much, which bounds the speed of the way back.
    guidance: Guidance


class Airframe(NamedTuple):
    """What the network takes from the model."""

    trim: Sticks
    curves: Curves
    hover_down_body: Vector


class Signals(NamedTuple):
    """One unit's inputs, each signed so that a positive weight corrects it."""

    error: float
    speed: float
    integral: float
    push: float  # How fast the speed error is growing.
    velocity: float
    acceleration: float
    jerk: float


class Memory(NamedTuple):
    integral_ned: Vector  # In world axes, since wind does not turn with the aircraft.
    heading_integral: float
    speed_ned_mps: Vector
    rates_body_radps: Vector
    demands: Sticks
    handover: Sticks


def fresh_memory(state: State, setpoint: Setpoint) -> Memory:
    zero = 0.0 * state.position_ned_m[0]
    none = (zero, zero, zero, zero)
    speed = subtract(setpoint.velocity_ned_mps, state.velocity_ned_mps)
    return Memory((zero, zero, zero), zero, speed, state.rates_body_radps, none, none)


def act(
    network: Network,
    airframe: Airframe,
    memory: Memory,
    state: State,
    rotation: Rotation,
    setpoint: Setpoint,
) -> tuple[Sticks, Memory]:
    """The sticks for this step, before their curves are undone, and the memory for the next."""
    right, forward, sink, yaw = network.units
    heading = heading_of(rotation)
    error = shorten(subtract(setpoint.position_ned_m, state.position_ned_m), network.leash_m)
    speed = subtract(setpoint.velocity_ned_mps, state.velocity_ned_mps)
    jerk = subtract(setpoint.coming_acceleration_ned_mps2, setpoint.acceleration_ned_mps2)
    level = (
        to_level(heading, error),
        to_level(heading, speed),
        to_level(heading, memory.integral_ned),
        to_level(heading, subtract(speed, memory.speed_ned_mps)),
        to_level(heading, setpoint.velocity_ned_mps),
        to_level(heading, setpoint.acceleration_ned_mps2),
        to_level(heading, jerk),
    )
    p, q, r = state.rates_body_radps
    past_p, past_q, past_r = memory.rates_body_radps
    turn, past = setpoint.turn_radps, memory.demands
    astray = heading_error_rad(setpoint.heading, heading)
    turning = Signals(
        astray,
        turn - r,
        memory.heading_integral,
        past_r - r,
        turn,
        setpoint.coming_turn_radps - turn,
        0.0,
    )
    tilt = subtract(rotation[2], airframe.hover_down_body)
    demands = (
        _demand(right, _along(level, 1), -tilt[1], (-p, -past_p, q), past[0], turn),
        _demand(forward, _along(level, 0), -tilt[0], (q, past_q, p), past[1], turn),
        _demand(sink, _along(level, 2), tilt[2], (0.0, 0.0, p), past[2], turn),
        _demand(yaw, turning, 0.0, (0.0, 0.0, p), past[3], 0.0),
    )
    trim, mixer, handover = airframe.trim, network.mixer, memory.handover
    sticks = (
        trim[0] + handover[0] + _mix(mixer[0], demands),
        trim[1] + handover[1] + _mix(mixer[1], demands),
        trim[2] + handover[2] + _mix(mixer[2], demands),
        trim[3] + handover[3] + _mix(mixer[3], demands),
    )
    # An error that is on the move is no steady one, and integrating it would feed a swing.
    steady_s = STEP_S / (1.0 + dot(speed, speed) * (1.0 / (STEADY_MPS * STEADY_MPS)))
    north, east, down = add(memory.integral_ned, scale(shorten(error, WIND_UP), steady_s))
    most, most_down, most_turn = integral_limits(network)
    return sticks, Memory(
        (clamp(north, most), clamp(east, most), clamp(down, most_down)),
        clamp(memory.heading_integral + clamp(astray, WIND_UP) * STEP_S, most_turn),
        follow(memory.speed_ned_mps, speed, SHARE),
        follow(memory.rates_body_radps, state.rates_body_radps, SHARE),
        follow_sticks(past, demands, SHARE),
        (FADE * handover[0], FADE * handover[1], FADE * handover[2], FADE * handover[3]),
    )


def integral_limits(network: Network) -> Vector:
    """Level, down and in heading."""
    right, forward, sink, yaw = network.units
    level = min(_most_integral(right), _most_integral(forward))
    return level, _most_integral(sink), _most_integral(yaw)


def sticks_to_send(airframe: Airframe, wanted: Sticks) -> Sticks:
    """Undo the sticks' dead zones and expo, and keep within their travel."""
    curves = airframe.curves
    return (
        stick_for(curves[0], wanted[0]),
        stick_for(curves[1], wanted[1]),
        stick_for(curves[2], wanted[2]),
        stick_for(curves[3], wanted[3]),
    )


def _along(v: tuple[Vector, ...], axis: int) -> Signals:
    return Signals(
        v[0][axis], v[1][axis], v[2][axis], v[3][axis], v[4][axis], v[5][axis], v[6][axis]
    )


def _demand(w: Unit, s: Signals, tilt: float, rates: Vector, past: float, turn: float) -> float:
    feedback = w.error * s.error + w.bend * tanh(w.bend_scale * s.error) + w.speed * s.speed
    steady = w.integral * s.integral + w.velocity * s.velocity + w.acceleration * s.acceleration
    outer = clamp(feedback, abs(w.authority) * w.reach) + steady
    inner = w.tilt * tilt + w.rate * rates[0] + w.past_rate * rates[1] + w.cross_rate * rates[2]
    quick = w.push * s.push + w.past_demand * past + w.jerk * s.jerk + w.turn * turn
    total = w.bias + clamp(outer, w.reach) + inner + quick
    return w.squash * tanh(w.squash_scale * total) + w.linear * total


def _mix(shares: Sticks, demands: Sticks) -> float:
    first = shares[0] * demands[0] + shares[1] * demands[1]
    return first + shares[2] * demands[2] + shares[3] * demands[3]


def _most_integral(unit: Unit) -> float:
    return unit.reach / max(abs(unit.integral), 1e-6)

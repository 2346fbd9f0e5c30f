"""One step of the learned model. Plain Python that is also compiled: see `flightctl.maths`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from flightctl.maths import (
    Rotation,
    Vector,
    add,
    dot,
    follow,
    rotation_of,
    scale,
    subtract,
    to_body,
    to_world,
    turn,
)
from flightctl.state import CONTROLS, GRAVITY_MPS2, STEP_S, State, Sticks

OUTPUTS = ("x_mps2", "y_mps2", "z_mps2", "p_radps2", "q_radps2", "r_radps2")
Accelerations = tuple[float, float, float, float, float, float]  # Specific force, then angular.
NOISES = (*OUTPUTS, "roll_slip_rad", "pitch_slip_rad")

INPUTS = (
    *("intercept", "u", "v", "w", "roll", "pitch"),
    *(f"{rate}{lag}" for lag in ("", ".fast", ".slow") for rate in "pqr"),
    *(f"{stick}{lag}" for lag in ("", ".fast", ".middle", ".slow") for stick in CONTROLS),
)
INPUT_COUNT = len(INPUTS)


class Lags(NamedTuple):
    """The unobserved variables: sticks and rates through first-order lags.

    The rotor's two tilts, the stabiliser bar and the yaw gyro's feedback each lag behind a stick
    and a rate, so the regression can form any of them from these.
    """

    rates_fast: Vector
    rates_slow: Vector
    sticks_fast: Sticks
    sticks_middle: Sticks
    sticks_slow: Sticks


Shares = tuple[float, float, float, float, float]  # What each of the Lags closes in one step.
Table = Any  # Nested lists where this is interpreted, and an array where it is compiled.


class LocalModels(NamedTuple):
    """The compiled form of the regression: a few linear models, blended by airspeed."""

    anchors_body_mps: Table
    reach_mps: float
    coefficients: Table  # By anchor, input and output.


def settled_lags(rates_body_radps: Vector, sticks: Sticks) -> Lags:
    return Lags(rates_body_radps, rates_body_radps, sticks, sticks, sticks)


def follow_sticks(lagged: Sticks, sticks: Sticks, share: float) -> Sticks:
    return (
        lagged[0] + share * (sticks[0] - lagged[0]),
        lagged[1] + share * (sticks[1] - lagged[1]),
        lagged[2] + share * (sticks[2] - lagged[2]),
        lagged[3] + share * (sticks[3] - lagged[3]),
    )


def next_lags(lags: Lags, shares: Shares, rates_body_radps: Vector, sticks: Sticks) -> Lags:
    return Lags(
        follow(lags.rates_fast, rates_body_radps, shares[0]),
        follow(lags.rates_slow, rates_body_radps, shares[1]),
        follow_sticks(lags.sticks_fast, sticks, shares[2]),
        follow_sticks(lags.sticks_middle, sticks, shares[3]),
        follow_sticks(lags.sticks_slow, sticks, shares[4]),
    )


def inputs_of(
    state: State, rotation: Rotation, wind_ned_mps: Vector, lags: Lags, sticks: Sticks
) -> tuple[float, ...]:
    """The regression's INPUTS. `sticks` have passed their curves and delays."""
    down = rotation[2]
    one = 1.0 + 0.0 * down[2]  # Of the same type as the rest, scalar or vector.
    airspeed = to_body(rotation, subtract(state.velocity_ned_mps, wind_ned_mps))
    return (
        (one,)
        + airspeed
        + (down[1], -down[0])
        + state.rates_body_radps
        + lags.rates_fast
        + lags.rates_slow
        + sticks
        + lags.sticks_fast
        + lags.sticks_middle
        + lags.sticks_slow
    )


def closeness(anchor: Sequence[float], reach_mps: float, airspeed_body_mps: Vector) -> float:
    """A bell around an anchor. Its tails are long, so a blend is defined at any airspeed."""
    away = subtract(airspeed_body_mps, (anchor[0], anchor[1], anchor[2]))
    bell = 1.0 / (1.0 + dot(away, away) * (0.125 / (reach_mps * reach_mps)))
    return (bell * bell) * (bell * bell)


def accelerations_of(models: LocalModels, inputs: tuple[float, ...]) -> Accelerations:
    zero = 0.0 * inputs[0]
    total = zero
    force = angular = (zero, zero, zero)
    for k in range(len(models.anchors_body_mps)):
        airspeed = inputs[1], inputs[2], inputs[3]
        weight = closeness(models.anchors_body_mps[k], models.reach_mps, airspeed)
        x = y = z = p = q = r = zero
        for i in range(INPUT_COUNT):
            value, row = inputs[i], models.coefficients[k][i]
            x, y, z = x + row[0] * value, y + row[1] * value, z + row[2] * value
            p, q, r = p + row[3] * value, q + row[4] * value, r + row[5] * value
        total = total + weight  # Not +=, which would change `zero` where that is an array.
        force = add(force, scale((x, y, z), weight))
        angular = add(angular, scale((p, q, r), weight))
    return scale(force, 1.0 / total) + scale(angular, 1.0 / total)


def advance(state: State, rotation: Rotation, body: Accelerations, step_s: float) -> State:
    """What physics gives for free: gravity, and the integrals of velocity and rates."""
    north, east, down = to_world(rotation, (body[0], body[1], body[2]))
    velocity = add(state.velocity_ned_mps, scale((north, east, down + GRAVITY_MPS2), step_s))
    rates = add(state.rates_body_radps, scale((body[3], body[4], body[5]), step_s))
    return State(
        add(state.position_ned_m, scale(add(state.velocity_ned_mps, velocity), 0.5 * step_s)),
        turn(state.attitude, scale(add(state.rates_body_radps, rates), 0.5 * step_s)),
        velocity,
        rates,
    )


def accelerations_between(state: State, rotation: Rotation, later: State) -> Accelerations:
    """The regression's OUTPUTS: what `advance` needs to get from one sample to the next."""
    north, east, down = scale(subtract(later.velocity_ned_mps, state.velocity_ned_mps), 1 / STEP_S)
    angular = scale(subtract(later.rates_body_radps, state.rates_body_radps), 1 / STEP_S)
    return to_body(rotation, (north, east, down - GRAVITY_MPS2)) + angular


def slip_between(stepped: State, later: State) -> tuple[float, float]:
    """The roll and pitch by which an estimate ended up beside where its own rates led."""
    ours, theirs = rotation_of(stepped.attitude)[2], rotation_of(later.attitude)[2]
    return theirs[1] * ours[2] - theirs[2] * ours[1], theirs[2] * ours[0] - theirs[0] * ours[2]


def advance_noisily(
    state: State, rotation: Rotation, body: Accelerations, noise: Sequence[float]
) -> State:
    """One step, with the NOISES added."""
    force = add((body[0], body[1], body[2]), (noise[0], noise[1], noise[2]))
    angular = add((body[3], body[4], body[5]), (noise[3], noise[4], noise[5]))
    position, attitude, velocity, rates = advance(state, rotation, force + angular, STEP_S)
    return State(position, turn(attitude, (noise[6], noise[7], 0.0 * noise[7])), velocity, rates)

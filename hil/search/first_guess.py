"""A network that already flies, worked out from how the model answers its sticks."""

from typing import NamedTuple

import numpy as np

from flightctl.arrays import Array
from flightctl.control.network import SHARE, Network, Unit
from flightctl.state import GRAVITY_MPS2, RATE_HZ, STEP_S
from hil.aircraft.feel import Feel
from hil.simulator.layout import UNIT_SIZE, network_of, places_of

MOST_TILT_RAD = 0.6
MOST_LIFT_MPS2 = 7.0
MOST_TURN_RADPS = 2.5
LEASH_M, TRAINING_SLACK_M, Z_DELAY_SPREAD_S = 1.0, 0.5, 0.5
LOOK_AHEADS_S = (0.2, 0.3, 0.45, 0.65, 0.9, 1.3, 2.0)
# What a unit of stick does in half a second on an ordinary helicopter, in radians or metres.
USUAL_RESPONSE = np.array([0.6, 0.6, 1.4, 1.2])
NOTHING = Unit(*[0.0] * UNIT_SIZE)


class Guess(NamedTuple):
    network: Network
    spreads: Network  # How far the search may plausibly move each weight; 0 holds it.
    holds: tuple[float, float]  # For each cyclic, the demand that holds a unit of tilt.
    per_lift: float  # The demand that gives 1 m/s² along the mast.
    look_aheads_s: tuple[float, ...]
    published: bool = False


def power_of(feel: Feel) -> Array:
    """How much each stick does, beside an ordinary helicopter's. A weak one still has its servo."""
    response = feel.to_sticks[RATE_HZ // 2] / USUAL_RESPONSE[:, None]
    power: Array = np.maximum(np.abs(response).max(axis=0), 0.7)
    return power


def guess(feel: Feel, look_aheads_s: tuple[float, ...]) -> Guess:
    """Each stick moves so far that, held for its look-ahead time, it would undo the error.

    The times are for the cyclic, the collective and the tail.
    """
    cyclic_s, collective_s, tail_s = look_aheads_s
    steps = [round(time_s * RATE_HZ) for time_s in (cyclic_s, *look_aheads_s)]
    response = np.array([feel.to_sticks[step, axis] for axis, step in enumerate(steps)])
    coast_s = [max(float(feel.to_rate[step, axis]), 0.0) for axis, step in enumerate(steps)]
    kept = np.clip(feel.to_tilt[steps[0]], 0.0, 1.0).tolist()
    per_lift = _demand_for(response[2], np.diff(feel.to_sticks[:, 2], 2, axis=0) / STEP_S**2)
    per_turn = _demand_for(response[3], np.diff(feel.to_sticks[:, 3], axis=0) / STEP_S)
    units, spreads = zip(
        _cyclic(cyclic_s, coast_s[0], kept[0]),
        _cyclic(cyclic_s, coast_s[1], kept[1]),
        _collective(collective_s, coast_s[2], per_lift),
        _tail(tail_s, coast_s[3], per_turn),
        strict=True,
    )
    mixer = np.linalg.pinv(response)
    # Any demand may come to move any stick, by a part of what that stick's own demand does.
    usual_demands = np.array([cyclic_s, cyclic_s, 2 * collective_s**2, tail_s])
    usual_sticks = np.abs(mixer * usual_demands)
    is_link = usual_sticks < usual_sticks.max(axis=1, keepdims=True)
    links = 0.4 * np.outer(usual_sticks.max(axis=1), 1 / usual_demands) * is_link
    holds = 1 - kept[0], 1 - kept[1]
    network = network_of(units, mixer, (LEASH_M, 0.0, TRAINING_SLACK_M))
    spread = network_of(spreads, links, (0.0, Z_DELAY_SPREAD_S, 0.0))
    return Guess(network, spread, holds, per_lift, look_aheads_s)


def with_reach(weights: Array, first: Guess) -> Array:
    """Whatever the search makes of the gains, nothing may ask for an unsafe tilt or lift."""
    weights = weights.copy()
    tilt, push, past_demand, reach = (  # Views, by policy and axis.
        weights[:, places_of(name)] for name in ("tilt", "push", "past_demand", "reach")
    )
    per_mps2 = np.maximum(push, 0.0) * STEP_S / SHARE
    per_tilt = np.abs(tilt[:, :2] + first.holds) + GRAVITY_MPS2 * per_mps2[:, :2]
    per_lift = first.per_lift * np.maximum(1 - past_demand[:, 2], 0.2) + per_mps2[:, 2]
    reach[:, :2], reach[:, 2] = MOST_TILT_RAD * per_tilt, MOST_LIFT_MPS2 * per_lift
    return weights


def _demand_for(response: Array, effects: Array) -> float:
    """The demand that gives one unit of an effect, at its peak after a step of the stick."""
    return float(np.abs(response).max() / max(np.abs(effects).max(), 1e-6))


def _unit(error: float, speed: float, integral: float) -> tuple[Unit, Unit]:
    """The weights that every axis has, and their spreads."""
    unit = NOTHING._replace(
        error=0.8 * error,
        bend=0.05 * error,
        bend_scale=4.0,
        speed=speed,
        squash=0.05,
        squash_scale=4.0,
        linear=0.8,
        integral=integral,
        authority=0.6,
    )
    spread = NOTHING._replace(
        bias=0.02 * error,
        error=2 * error,
        bend=0.1 * error,
        bend_scale=1.0,
        speed=1.5 * speed,
        squash=0.03,
        squash_scale=1.0,
        integral=4 * integral,
        push=3 * speed,
        past_demand=1.0,
        authority=0.5,
    )
    return unit, spread


def _cyclic(ahead_s: float, coast_s: float, kept: float) -> tuple[Unit, Unit]:
    radps, per_g = 0.45 / ahead_s, 1 / GRAVITY_MPS2
    unit, spread = _unit(radps**2 * per_g, 1.7 * radps * per_g, 0.2 * radps**3 * per_g)
    rate = 0.5 * ahead_s
    return (
        unit._replace(tilt=kept, rate=coast_s, acceleration=per_g, jerk=ahead_s * per_g / 0.2),
        spread._replace(
            tilt=1.0,
            rate=rate,
            past_rate=rate,
            cross_rate=0.5 * rate,
            velocity=0.5 * per_g,
            acceleration=per_g,
            jerk=3 * per_g,
            turn=0.1 * ahead_s,
        ),
    )


def _collective(ahead_s: float, coast_s: float, per_lift: float) -> tuple[Unit, Unit]:
    unit, spread = _unit(0.6, max(coast_s, 0.3 * ahead_s), 0.15 / ahead_s)
    weight = per_lift * GRAVITY_MPS2
    drag = max(ahead_s - coast_s, 0.0)
    return (
        unit._replace(tilt=weight, velocity=drag, acceleration=per_lift),
        spread._replace(
            tilt=weight,
            cross_rate=per_lift,
            velocity=0.3 * ahead_s,
            acceleration=per_lift,
            jerk=per_lift,
            turn=0.5 * per_lift,
        ),
    )


def _tail(ahead_s: float, coast_s: float, per_turn: float) -> tuple[Unit, Unit]:
    unit, spread = _unit(0.8, max(coast_s, 0.2 * ahead_s), 0.15 / ahead_s)
    return (
        unit._replace(velocity=per_turn, reach=MOST_TURN_RADPS * ahead_s),
        spread._replace(velocity=per_turn, acceleration=per_turn, cross_rate=0.3 * ahead_s),
    )

"""Conditions of the link and the flight, engaged or not. They decide nothing."""

import math

from flightctl.flatten import flatten
from flightctl.link.peer import Peer
from flightctl.link.states import StateStream
from flightctl.maths import Vector, dot, rotation_of, sqrt, to_body
from flightctl.model.dynamics import ENVELOPE, Dynamics
from flightctl.safety.events import Event
from flightctl.settings import Fence, Limits
from flightctl.state import State

Bounds = list[tuple[float, float]]  # For each of the ENVELOPE.

STATE_LIFE_S = 0.15
MOST_LAG_S = 0.08
SLOWEST_STATE_HZ = 35.0
RADIO_LIFE_S = 0.5
HEARTBEAT_LIFE_S = 3.5
OVERRUN_S = 0.06  # Between calls, which a timer makes every 30 ms.


def of_timing(step_s: float) -> list[Event]:
    # What piled up during a stall looks fresh, and may hide a move of the switch.
    if step_s > STATE_LIFE_S:
        return [Event.STALLED]
    return [Event.OVERRUN] if step_s > OVERRUN_S else []


def of_stream(states: StateStream, now_s: float) -> list[Event]:
    found = [Event.REBOOTED] if states.rebooted else []
    if now_s - states.at_s > STATE_LIFE_S:
        if now_s - states.invalid_at_s < STATE_LIFE_S:
            found.append(Event.STATE_INVALID)
        elif now_s - states.repeated_at_s < STATE_LIFE_S / 2:
            found.append(Event.STATE_FROZEN)
        else:
            found.append(Event.STATE_SILENT)
    elif states.broke:
        found.append(Event.STATE_JUMPED)
    elif states.lag_s > MOST_LAG_S:
        found.append(Event.STATE_LATE)
    elif states.rate_hz < SLOWEST_STATE_HZ:
        found.append(Event.STATE_SLOW)
    return found


def of_autopilot(peer: Peer, now_s: float) -> list[Event]:
    found = [Event.RADIO_SILENT] if now_s - peer.radio_at_s > RADIO_LIFE_S else []
    if now_s - peer.heartbeat_at_s > HEARTBEAT_LIFE_S:
        found.append(Event.NO_HEARTBEAT)
    elif not peer.flying:
        found.append(Event.NOT_FLYING)
    if peer.rotor_off:
        found.append(Event.ROTOR_OFF)
    if peer.radio_lost:
        found.append(Event.RADIO_LOST)
    if peer.failsafe:
        found.append(Event.FAILSAFE)
    if peer.parameter_changed:
        found.append(Event.PARAMETER_CHANGED)
    return found


def of_place(site_ned_m: Vector, fence: Fence) -> list[Event]:
    north, east, down = site_ned_m
    if math.hypot(north, east) > fence.radius_m or -down > fence.ceiling_m:
        return [Event.FENCE_BREACHED]
    return [Event.TOO_LOW] if -down < fence.floor_m else []


def of_motion(state: State, limits: Limits, known: Bounds) -> list[Event]:
    upright, speed_mps, margin = _motion(state, known)
    found = [Event.TOO_STEEP] if upright < math.cos(math.radians(limits.tilt_deg)) else []
    if speed_mps > limits.speed_mps:
        found.append(Event.TOO_FAST)
    if margin <= 0.0:
        found.append(Event.OUTSIDE_DATA)
    return found


@flatten
def _motion(state: State, known: Bounds) -> Vector:
    """The cosine of the tilt, the speed, and the least margin to any bound."""
    rotation = rotation_of(state.attitude)
    down = rotation[2]
    # The wind is not known in flight, so ground speed stands for airspeed. The tilt shows both.
    velocity = to_body(rotation, state.velocity_ned_mps)
    margin = math.inf
    for i, value in enumerate(velocity + (down[1], -down[0]) + state.rates_body_radps):
        above, below = value - known[i][0], known[i][1] - value
        margin = min(min(margin, above), below)
    return down[2], sqrt(dot(velocity, velocity)), margin


def bounds_of(dynamics: Dynamics) -> Bounds:
    return [dynamics.known[name] for name in ENVELOPE]

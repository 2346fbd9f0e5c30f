"""Conditions of the link and the flight, engaged or not. They decide nothing."""

import math
from collections.abc import Callable

from flightctl.flatten import flatten
from flightctl.link.peer import Peer
from flightctl.link.states import StateStream
from flightctl.maths import Vector, dot, rotation_of, to_body
from flightctl.model.dynamics import ENVELOPE, Dynamics
from flightctl.safety.events import Event
from flightctl.settings import Fence, Limits
from flightctl.state import State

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
    found = [Event.RADIO_SILENT] if now_s - peer.radio.switch_at_s > RADIO_LIFE_S else []
    if now_s - peer.heartbeat_at_s > HEARTBEAT_LIFE_S:
        found.append(Event.NO_HEARTBEAT)
    elif not peer.flying:
        found.append(Event.NOT_FLYING)
    if peer.rotor_off:
        found.append(Event.ROTOR_OFF)
    if peer.radio.lost:
        found.append(Event.RADIO_LOST)
    if peer.failsafe:
        found.append(Event.FAILSAFE)
    if peer.parameter_changed:
        found.append(Event.PARAMETER_CHANGED)
    return found


def of_place(site_ned_m: Vector, fence: Fence) -> list[Event]:
    north, east, down = site_ned_m
    if north * north + east * east > fence.radius_m * fence.radius_m or -down > fence.ceiling_m:
        return [Event.FENCE_BREACHED]
    return [Event.TOO_LOW] if -down < fence.floor_m else []


def of_motion(margins: Vector) -> list[Event]:
    tilt, speed, data = margins
    found = [Event.TOO_STEEP] if tilt < 0.0 else []
    if speed < 0.0:
        found.append(Event.TOO_FAST)
    if data <= 0.0:
        found.append(Event.OUTSIDE_DATA)
    return found


def margins_for(limits: Limits, dynamics: Dynamics) -> Callable[[State], Vector]:
    known = [dynamics.known[name] for name in ENVELOPE]
    return flatten(_margins, math.cos(math.radians(limits.tilt_deg)), limits.speed_mps, known)


def _margins(
    upright: float, speed_mps: float, known: list[tuple[float, float]], state: State
) -> Vector:
    """To the limits of tilt and of speed, and to the nearest edge of what the model knows."""
    rotation = rotation_of(state.attitude)
    down = rotation[2]
    # The wind is not known in flight, so ground speed stands for airspeed. The tilt shows both.
    velocity = to_body(rotation, state.velocity_ned_mps)
    values, margin = velocity + (down[1], -down[0]) + state.rates_body_radps, math.inf
    for value, (low, high) in zip(values, known, strict=True):
        margin = min(min(margin, value - low), high - value)
    return down[2] - upright, speed_mps * speed_mps - dot(velocity, velocity), margin

"""Conditions of the link and the flight, engaged or not. They decide nothing."""

import math
from collections.abc import Iterator
from operator import ge, le

from flightctl.link.peer import Peer
from flightctl.link.states import StateStream
from flightctl.maths import Vector, rotation_of, to_body
from flightctl.model.dynamics import ENVELOPE, Dynamics
from flightctl.safety.events import Event
from flightctl.settings import Fence, Limits
from flightctl.state import State

Bounds = tuple[tuple[float, ...], tuple[float, ...]]

STATE_LIFE_S = 0.15
MOST_LAG_S = 0.08
SLOWEST_STATE_HZ = 35
RADIO_LIFE_S = 0.5
HEARTBEAT_LIFE_S = 3.5
OVERRUN_S = 0.06  # Between calls, which a timer makes every 30 ms.


def of_timing(step_s: float) -> Iterator[Event]:
    # What piled up during a stall looks fresh, and may hide a move of the switch.
    if step_s > STATE_LIFE_S:
        yield Event.STALLED
    elif step_s > OVERRUN_S:
        yield Event.OVERRUN


def of_stream(states: StateStream, now_s: float) -> Iterator[Event]:
    if states.rebooted:
        yield Event.REBOOTED
    if now_s - states.at_s > STATE_LIFE_S:
        if now_s - states.invalid_at_s < STATE_LIFE_S:
            yield Event.STATE_INVALID
        elif now_s - states.repeated_at_s < STATE_LIFE_S / 2:
            yield Event.STATE_FROZEN
        else:
            yield Event.STATE_SILENT
    elif states.broke:
        yield Event.STATE_JUMPED
    elif states.lag_s > MOST_LAG_S:
        yield Event.STATE_LATE
    elif states.rate_hz < SLOWEST_STATE_HZ:
        yield Event.STATE_SLOW


def of_autopilot(peer: Peer, now_s: float) -> Iterator[Event]:
    if now_s - peer.radio_at_s > RADIO_LIFE_S:
        yield Event.RADIO_SILENT
    if now_s - peer.heartbeat_at_s > HEARTBEAT_LIFE_S:
        yield Event.NO_HEARTBEAT
    elif not peer.flying:
        yield Event.NOT_FLYING
    if peer.rotor_off:
        yield Event.ROTOR_OFF
    if peer.radio_lost:
        yield Event.RADIO_LOST
    if peer.failsafe:
        yield Event.FAILSAFE
    if peer.parameter_changed:
        yield Event.PARAMETER_CHANGED


def of_place(site_ned_m: Vector, fence: Fence) -> Iterator[Event]:
    north, east, down = site_ned_m
    if math.hypot(north, east) > fence.radius_m or -down > fence.ceiling_m:
        yield Event.FENCE_BREACHED
    elif -down < fence.floor_m:
        yield Event.TOO_LOW


def of_motion(state: State, limits: Limits, known: Bounds) -> Iterator[Event]:
    rotation = rotation_of(state.attitude)
    down = rotation[2]
    if down[2] < math.cos(math.radians(limits.tilt_deg)):
        yield Event.TOO_STEEP
    if math.hypot(*state.velocity_ned_mps) > limits.speed_mps:
        yield Event.TOO_FAST
    # The wind is not known in flight, so ground speed stands for airspeed. The tilt shows both.
    motion = (
        to_body(rotation, state.velocity_ned_mps) + (down[1], -down[0]) + state.rates_body_radps
    )
    lowest, highest = known
    if any(map(le, motion, lowest)) or any(map(ge, motion, highest)):
        yield Event.OUTSIDE_DATA


def bounds_of(dynamics: Dynamics) -> Bounds:
    lowest, highest = zip(*map(dynamics.known.__getitem__, ENVELOPE), strict=True)
    return lowest, highest

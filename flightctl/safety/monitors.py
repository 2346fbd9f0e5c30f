"""Checks that raise events. They decide nothing."""

from flightctl.control.setpoint import Setpoint
from flightctl.link.telemetry import Telemetry
from flightctl.maths import dot, rotation_of, subtract
from flightctl.safety.events import Event
from flightctl.state import State

STATE_LIFE_S = 0.15
RADIO_LIFE_S = 0.5
HEARTBEAT_LIFE_S = 3.5
SLOWEST_STATE_HZ = 35
FARTHEST_M = 10.0
LEAST_UPRIGHT = 0.4  # The cosine of 66 degrees of tilt.


def standing_faults(telemetry: Telemetry, now_s: float) -> list[Event]:
    """What forbids engaging, and ends an engagement."""
    faults = []
    if now_s - telemetry.state_at_s > STATE_LIFE_S:
        faults.append(Event.STATE_SILENT)
    elif telemetry.jumped:
        faults.append(Event.STATE_JUMPED)
    elif telemetry.rate_hz < SLOWEST_STATE_HZ:
        faults.append(Event.STATE_SLOW)
    if now_s - telemetry.radio_at_s > RADIO_LIFE_S:
        faults.append(Event.RADIO_SILENT)
    if now_s - telemetry.heartbeat_at_s > HEARTBEAT_LIFE_S:
        faults.append(Event.NO_HEARTBEAT)
    elif not telemetry.flying:
        faults.append(Event.NOT_FLYING)
    return faults


def pose_lost(state: State, setpoint: Setpoint) -> bool:
    away = subtract(setpoint.position_ned_m, state.position_ned_m)
    return dot(away, away) > FARTHEST_M**2 or rotation_of(state.attitude)[2][2] < LEAST_UPRIGHT

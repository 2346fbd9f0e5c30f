"""The streams of PX4's ULog files.

The sticks are those of manual_control_setpoint, with its signs: roll, pitch (positive is nose
down), throttle and yaw, each from -1 to 1.
"""

import numpy as np

from flightctl.logs.formats.ulog import Ulog
from flightctl.logs.series import Series, angles_in
from flightctl.logs.streams.common import Phase, Streams, end_of, phases_of
from flightctl.logs.streams.vehicles import other_by_type

POSITION, ATTITUDE, RATES = "vehicle_local_position", "vehicle_attitude", "vehicle_angular_velocity"
STICKS, STATUS, LANDED = "manual_control_setpoint", "vehicle_status", "vehicle_land_detected"
TOPICS = [POSITION, ATTITUDE, RATES, STICKS, STATUS, LANDED]
# VehicleStatus.msg. On a rotorcraft, Manual (0) is Stabilized (15).
ARMED = 2
MODES = {0: "STABILIZE", 15: "STABILIZE", 10: "ACRO", 1: "ALTITUDE", 2: "POSITION", 3: "MISSION"}
MODES |= {4: "HOLD", 5: "RETURN", 14: "OFFBOARD", 17: "TAKEOFF", 18: "LAND", 21: "ORBIT"}
# Even the high-rate profile leaves the position at 10 Hz.
RATE_REMEDY = (
    f"List {', '.join(TOPICS)} in etc/logging/logger_topics.txt on the autopilot's card, "
    "one on each line, and fly with GPS"
)


def ulog_streams(log: Ulog) -> Streams:
    position = _where(log, POSITION, ("x", "y", "z"), "xy_valid", "z_valid")
    velocity = _where(log, POSITION, ("vx", "vy", "vz"), "v_xy_valid", "v_z_valid")
    if RATES in log:
        rates = log.series(RATES, "xyz[0]", "xyz[1]", "xyz[2]")
    else:
        rates = log.series(ATTITUDE, "rollspeed", "pitchspeed", "yawspeed")
    vehicle = log.parameters.get("MAV_TYPE")
    return Streams(
        position_ned_m=position,
        angles_rad=angles_in(log.series(ATTITUDE, "q[0]", "q[1]", "q[2]", "q[3]")),
        velocity_ned_mps=velocity,
        rates_body_radps=rates,
        sticks=_sticks(log),
        phases=_phases(log, rates),
        parameters={k: v for k, v in log.parameters.items() if isinstance(v, int | float)},
        other_vehicle=other_by_type(vehicle) if isinstance(vehicle, int) else "",
        rate_remedy=RATE_REMEDY,
        autopilot="px4",
    )


def _where(log: Ulog, name: str, fields: tuple[str, ...], *flags: str) -> Series:
    """NaN where one of the flags, if the topic has it, is false."""
    series = log.series(name, *fields)
    for flag in flags:
        valid = log.series(name, flag).values[:, 0]
        if len(valid) == len(series.time_s):
            series.values[valid == 0] = np.nan
    return series


def _sticks(log: Ulog) -> Series:
    if "throttle" in log.get(STICKS, {}):
        return _where(log, STICKS, ("roll", "pitch", "throttle", "yaw"), "valid")
    sticks = _where(log, STICKS, ("y", "x", "z", "r"), "valid").cleaned()
    sticks.values[:, 2] = 2 * sticks.values[:, 2] - 1  # The older z runs from 0 to 1.
    return sticks


def _phases(log: Ulog, rates: Series) -> list[Phase]:
    arming = log.series(STATUS, "arming_state").cleaned()
    landed = log.series(LANDED, "landed").cleaned()
    if not len(arming.time_s):
        return []
    time_s = np.union1d(arming.time_s, landed.time_s)
    flying = arming.held_at(time_s) == ARMED
    if len(landed.time_s):
        flying &= landed.held_at(time_s) == 0
    return phases_of(
        log.series(STATUS, "nav_state"),
        Series(STATUS, time_s, flying.astype(float)),
        lambda number: MODES.get(number, f"PX4 mode {number}"),
        end_of((rates if len(rates.time_s) else arming).time_s),
    )

"""The messages that the bench's autopilot can stream, each made from what it knows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.ardupilot_peer import ESTIMATED, PLACED
from flightctl.link.messages import Message
from flightctl.link.peer import UNKNOWN
from flightctl.navigation.readings import RTK_FIXED
from flightctl.state import attitude_of, wrap_rad
from hil.bench.sensors import HOME_ALTITUDE_M, place_of, whole

HEARTBEAT, GPS = mavlink.MAVLINK_MSG_ID_HEARTBEAT, mavlink.MAVLINK_MSG_ID_GPS_RAW_INT
IMU, PRESSURE = mavlink.MAVLINK_MSG_ID_RAW_IMU, mavlink.MAVLINK_MSG_ID_SCALED_PRESSURE
RECEIVER = mavlink.MAV_SYS_STATUS_SENSOR_RC_RECEIVER
FITTED = 0x2F | RECEIVER  # Gyros, accelerometers, compass, barometer and GPS.


@dataclass(slots=True)
class Facts:
    time_ms: int = 0  # Since the boot. It wraps only on the wire.
    estimate: Sequence[float] = (0.0,) * 12
    channels_us: Sequence[int] = (0,) * 16
    raw: dict[int, Message] = field(default_factory=dict)  # The newest of each raw sensor.
    mode: int = 0
    status: int = mavlink.MAV_STATE_ACTIVE
    signal: int = UNKNOWN
    armed: bool = True
    radio_failsafe: bool = False
    gps_lost: bool = False
    unhealthy: bool = False

    @property
    def stamp_ms(self) -> int:
        return self.time_ms % 2**32


def _heartbeat(facts: Facts) -> Message:
    flags = mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED
    if facts.armed:
        flags |= mavlink.MAV_MODE_FLAG_SAFETY_ARMED
    kind, autopilot = mavlink.MAV_TYPE_HELICOPTER, mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA
    return mavlink.MAVLink_heartbeat_message(kind, autopilot, flags, facts.mode, facts.status, 3)


def _attitude(facts: Facts) -> Message:
    angles = map(wrap_rad, facts.estimate[3:6])
    return mavlink.MAVLink_attitude_message(facts.stamp_ms, *angles, *facts.estimate[9:])


def _quaternion(facts: Facts) -> Message:
    numbers = *attitude_of(*facts.estimate[3:6]), *facts.estimate[9:]
    return mavlink.MAVLink_attitude_quaternion_message(facts.stamp_ms, *numbers)


def _channels(facts: Facts) -> Message:
    channels_us = *facts.channels_us, 0, 0
    return mavlink.MAVLink_rc_channels_message(facts.stamp_ms, 8, *channels_us, facts.signal)


def _position(facts: Facts) -> Message:
    numbers = *facts.estimate[:3], *facts.estimate[6:9]
    return mavlink.MAVLink_local_position_ned_message(facts.stamp_ms, *numbers)


def _status(facts: Facts) -> Message:
    healthy = FITTED & ~RECEIVER if facts.radio_failsafe else FITTED
    return mavlink.MAVLink_sys_status_message(FITTED, FITTED, healthy, 0, 50_000, -1, -1, *[0] * 6)


def _estimator(facts: Facts) -> Message:
    variance = 1.0 if facts.unhealthy else 0.05
    return mavlink.MAVLink_ekf_status_report_message(ESTIMATED | PLACED, *[variance] * 4, 0.0)


def _gps(facts: Facts) -> Message:
    if facts.gps_lost:
        return mavlink.MAVLink_gps_raw_int_message(0, mavlink.GPS_FIX_TYPE_NO_FIX, *[0] * 8)
    return facts.raw.get(GPS) or mavlink.MAVLink_gps_raw_int_message(
        facts.stamp_ms * 1000, RTK_FIXED, *_site(facts), 70, 120, 2**16 - 1, 2**16 - 1, 18
    )


def _global_position(facts: Facts) -> Message:
    _, _, down, _, _, yaw, *velocity = facts.estimate[:9]
    speeds_cmps = (whole(100 * speed, 2**15) for speed in velocity)
    heading = whole(100 * (math.degrees(yaw) % 360), 36_000)
    return mavlink.MAVLink_global_position_int_message(
        facts.stamp_ms, *_site(facts), whole(-1000 * down), *speeds_cmps, heading
    )


def _display(facts: Facts) -> Message:
    _, _, down, _, _, yaw, north, east, sink = facts.estimate[:9]
    speed_mps, heading_deg = math.hypot(north, east), whole(math.degrees(yaw) % 360)
    collective = whole(max(facts.channels_us[2] - 1000, 0) / 10)
    return mavlink.MAVLink_vfr_hud_message(
        speed_mps, speed_mps, heading_deg, collective, HOME_ALTITUDE_M - down, -sink
    )


def _site(facts: Facts) -> tuple[int, int, int]:
    latitude_deg, longitude_deg, altitude_m = place_of(facts.estimate[:3])
    return whole(1e7 * latitude_deg), whole(1e7 * longitude_deg), whole(1000 * altitude_m)


# In ArduPilot's order: the attitude comes before the position.
STREAMS: dict[int, Callable[[Facts], Message | None]] = {
    HEARTBEAT: _heartbeat,
    mavlink.MAVLINK_MSG_ID_ATTITUDE: _attitude,
    mavlink.MAVLINK_MSG_ID_ATTITUDE_QUATERNION: _quaternion,
    mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: _global_position,
    mavlink.MAVLINK_MSG_ID_SYS_STATUS: _status,
    mavlink.MAVLINK_MSG_ID_VFR_HUD: _display,
    mavlink.MAVLINK_MSG_ID_RC_CHANNELS: _channels,
    IMU: lambda facts: facts.raw.get(IMU),
    PRESSURE: lambda facts: facts.raw.get(PRESSURE),
    GPS: _gps,
    mavlink.MAVLINK_MSG_ID_LOCAL_POSITION_NED: _position,
    mavlink.MAVLINK_MSG_ID_EKF_STATUS_REPORT: _estimator,
}

"""Where each format keeps what a review shows. The first source that a log holds is used."""

import math
from typing import NamedTuple

from flightctl.logs.columns import ANGLES, POSITION, RATES, VELOCITY
from flightctl.logs.formats.recording import PULSES
from flightctl.state import CONTROLS


class Source(NamedTuple):
    message: str
    fields: str
    scale: float | tuple[float, ...] = 1.0


class Group(NamedTuple):
    columns: tuple[str, ...]
    sources: tuple[Source, ...]


def _group(columns: tuple[str, ...] | str, *sources: Source) -> Group:
    return Group(tuple(columns.split()) if isinstance(columns, str) else columns, sources)


def _flown(columns: tuple[str, ...]) -> Source:
    return Source("guidance", " ".join(columns))


DEGREE, SITE = math.radians(1), (1e-7, 1e-7, 1e-3)
SETPOINT = tuple(f"setpoint_{name}" for name in (*POSITION, "yaw_rad"))
# For the state, these stand in where the streams that learning needs are absent.
GROUPS = {
    "position": _group(POSITION, _flown(POSITION), Source("EKF1", "PN PE PD")),
    "attitude": _group(ANGLES, _flown(ANGLES), Source("AHR2", "Roll Pitch Yaw", DEGREE)),
    "velocity": _group(
        VELOCITY,
        _flown(VELOCITY),
        Source("GLOBAL_POSITION_INT", "vx vy vz", 0.01),
        Source("EKF1", "VN VE VD"),
    ),
    "body rates": _group(
        RATES,
        _flown(RATES),
        Source("IMU", "GyrX GyrY GyrZ"),
        Source("sensor_combined", "gyro_rad[0] gyro_rad[1] gyro_rad[2]"),
    ),
    "sticks": _group(CONTROLS),
    "commands": _group(tuple(PULSES), Source("commands", " ".join(PULSES))),
    "setpoint": _group(SETPOINT, _flown(SETPOINT)),
    "error": _group("error_m", _flown(("error_m",))),
    "latitude and longitude": _group(
        "latitude_deg longitude_deg altitude_m",
        Source("GLOBAL_POSITION_INT", "lat lon alt", SITE),
        Source("GPS_RAW_INT", "lat lon alt", SITE),
        Source("POS", "Lat Lng Alt"),
        Source("GPS", "Lat Lng Alt"),
        Source("vehicle_global_position", "lat lon alt"),
        Source("vehicle_gps_position", "latitude_deg longitude_deg altitude_msl_m"),
        Source("vehicle_gps_position", "lat lon alt", SITE),
    ),
    "GPS status": _group(
        "gps_fix satellites",
        Source("GPS_RAW_INT", "fix_type satellites_visible"),
        Source("GPS", "Status NSats"),
        Source("vehicle_gps_position", "fix_type satellites_used"),
    ),
    "estimator status": _group(
        "velocity_ratio position_ratio height_ratio compass_ratio",
        Source(
            "EKF_STATUS_REPORT",
            "velocity_variance pos_horiz_variance pos_vert_variance compass_variance",
        ),
        Source("ESTIMATOR_STATUS", "vel_ratio pos_horiz_ratio pos_vert_ratio mag_ratio"),
        Source("XKF4", "SV SP SH SM"),
        Source("NKF4", "SV SP SH SM"),
        Source("estimator_status", "vel_test_ratio pos_test_ratio hgt_test_ratio hdg_test_ratio"),
        Source("estimator_status", "vel_test_ratio pos_test_ratio hgt_test_ratio mag_test_ratio"),
    ),
    "vibration": _group(
        "vibration_x_mps2 vibration_y_mps2 vibration_z_mps2",
        Source("VIBRATION", "vibration_x vibration_y vibration_z"),
        Source("VIBE", "VibeX VibeY VibeZ"),
    ),
    "battery": _group(
        "battery_v",
        Source("SYS_STATUS", "voltage_battery", 1e-3),
        Source("BAT", "Volt"),
        Source("battery_status", "voltage_v"),
    ),
}
INSTANCES = {"XKF4": "C", "NKF4": "C", "VIBE": "IMU", "BAT": "Inst"}  # Elsewhere it is I.
OLD_STICKS = {"RC_CHANNELS_RAW": "chan{}_raw", "RCIN": "Chan{}"}

"""Where each format keeps what a review shows. The first source that a log holds is used."""

import math
from typing import NamedTuple

from flightctl.logs.columns import COLUMNS
from flightctl.logs.formats.recording import AXES, PULSES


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
SETPOINT = tuple(f"setpoint_{name}" for name in (*AXES, "yaw_rad"))
# For the state, these stand in where the streams that learning needs are absent.
STATE = {
    "position": _group(COLUMNS[1:4], _flown(COLUMNS[1:4]), Source("EKF1", "PN PE PD")),
    "attitude": _group(
        COLUMNS[4:7], _flown(COLUMNS[4:7]), Source("AHR2", "Roll Pitch Yaw", DEGREE)
    ),
    "velocity": _group(
        COLUMNS[7:10],
        _flown(COLUMNS[7:10]),
        Source("GLOBAL_POSITION_INT", "vx vy vz", 0.01),
        Source("EKF1", "VN VE VD"),
    ),
    "body rates": _group(
        COLUMNS[10:13],
        _flown(COLUMNS[10:13]),
        Source("IMU", "GyrX GyrY GyrZ"),
        Source("sensor_combined", "gyro_rad[0] gyro_rad[1] gyro_rad[2]"),
    ),
    "sticks": _group(COLUMNS[13:17]),
}
GROUPS = STATE | {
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
# What ERR's Subsys stands for, from 1: LogErrorSubsystem, in ArduPilot's AP_Logger.h.
SUBSYSTEMS = (
    "main, radio, compass, optical flow, radio failsafe, battery failsafe, GPS failsafe, "
    "ground station failsafe, fence, flight mode, GPS, crash check, flip, autotune, parachute, "
    "EKF check, EKF failsafe, barometer, processor, ADS-B failsafe, terrain, navigation, "
    "terrain failsafe, primary EKF, thrust loss, sensor failsafe, leak, pilot input, "
    "vibration failsafe, internal error, dead reckoning"
)
OLD_STICKS = {"RC_CHANNELS_RAW": "chan{}_raw", "RCIN": "Chan{}"}

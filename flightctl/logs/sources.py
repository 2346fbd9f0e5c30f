"""Where each format keeps what a review shows. The first source that a log holds is used."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from flightctl.logs.columns import ANGLES, POSITION, RATES, STATE, VELOCITY
from flightctl.logs.formats.log import Log
from flightctl.logs.formats.recording import PULSES
from flightctl.logs.series import Series
from flightctl.logs.streams.common import sticks_of
from flightctl.paths.geodesy import Site, offset_ned_m
from flightctl.settings import Channels

SITE = "latitude and longitude"
GROUPS: dict[str, tuple[str, ...]] = {
    **STATE,
    "commands": tuple(PULSES),
    "setpoint": tuple(f"setpoint_{name}" for name in (*POSITION, "yaw_rad")),
    "error": ("error_m",),
    SITE: ("latitude_deg", "longitude_deg", "altitude_m"),
    "GPS status": ("gps_fix", "satellites"),
    "estimator status": ("velocity_ratio", "position_ratio", "height_ratio", "compass_ratio"),
    "vibration": ("vibration_x_mps2", "vibration_y_mps2", "vibration_z_mps2"),
    "battery": ("battery_v",),
    "board voltage": ("board_v",),
}
OURS = "commands", "setpoint", "error"  # Only flightctl logs these.


class Source(NamedTuple):
    message: str
    fields: str  # Any beyond the group's columns only tell one version of it from another.
    scale: float | tuple[float, ...] = 1.0


DEGREE, WHOLE_SITE = math.radians(1), (1e-7, 1e-7, 1e-3)
BY_COURSE = Source("GPS", "Spd GCrs VZ", (1, DEGREE, 1))
# For the state, these stand in where the streams that learning needs are absent.
SOURCES = {
    "position": [Source("guidance", " ".join(POSITION)), Source("EKF1", "PN PE PD")],
    "attitude": [Source("guidance", " ".join(ANGLES)), Source("AHR2", "Roll Pitch Yaw", DEGREE)],
    "velocity": [
        Source("guidance", " ".join(VELOCITY)),
        Source("GLOBAL_POSITION_INT", "vx vy vz", 0.01),
        Source("EKF1", "VN VE VD"),
        BY_COURSE,
        Source("vehicle_gps_position", "vel_n_m_s vel_e_m_s vel_d_m_s"),
    ],
    "body rates": [
        Source("guidance", " ".join(RATES)),
        Source("IMU", "GyrX GyrY GyrZ"),
        Source("sensor_combined", "gyro_rad[0] gyro_rad[1] gyro_rad[2]"),
    ],
    "commands": [Source("commands", " ".join(PULSES))],
    "setpoint": [Source("guidance", " ".join(GROUPS["setpoint"]))],
    "error": [Source("guidance", "error_m")],
    SITE: [
        Source("GLOBAL_POSITION_INT", "lat lon alt", WHOLE_SITE),
        Source("GPS_RAW_INT", "lat lon alt", WHOLE_SITE),
        Source("POS", "Lat Lng Alt"),
        Source("GPS", "Lat Lng Alt"),
        Source("vehicle_global_position", "lat lon alt"),
        Source("vehicle_gps_position", "latitude_deg longitude_deg altitude_msl_m"),
        Source("vehicle_gps_position", "lat lon alt", WHOLE_SITE),
    ],
    "GPS status": [
        Source("GPS_RAW_INT", "fix_type satellites_visible"),
        Source("GPS", "Status NSats"),
        Source("vehicle_gps_position", "fix_type satellites_used"),
    ],
    "estimator status": [
        Source(
            "EKF_STATUS_REPORT",
            "velocity_variance pos_horiz_variance pos_vert_variance compass_variance",
        ),
        Source("ESTIMATOR_STATUS", "vel_ratio pos_horiz_ratio pos_vert_ratio mag_ratio"),
        Source("XKF4", "SV SP SH SM"),
        Source("NKF4", "SV SP SH SM"),
        Source("estimator_status", "vel_test_ratio pos_test_ratio hgt_test_ratio hdg_test_ratio"),
        Source("estimator_status", "vel_test_ratio pos_test_ratio hgt_test_ratio mag_test_ratio"),
    ],
    "vibration": [
        Source("VIBRATION", "vibration_x vibration_y vibration_z"),
        Source("VIBE", "VibeX VibeY VibeZ"),
    ],
    "battery": [
        Source("SYS_STATUS", "voltage_battery", 1e-3),
        Source("BAT", "Volt"),
        Source("CURR", "Volt Vcc", 0.01),
        Source("battery_status", "voltage_v"),
    ],
    "board voltage": [
        Source("POWER_STATUS", "Vcc", 1e-3),
        Source("HWSTATUS", "Vcc", 1e-3),
        Source("POWR", "Vcc"),
        Source("CURR", "Vcc", 1e-3),
        Source("system_power", "voltage5v_v"),
    ],
}
INSTANCES = {"XKF4": "C", "NKF4": "C", "VIBE": "IMU", "BAT": "Inst"}  # Elsewhere it is I.
OLD_STICKS = {"RC_CHANNELS_RAW": "chan{}_raw", "RCIN": "Chan{}"}
UNKNOWN = {"battery": 65.535, "GPS status": 255, "board voltage": 0.0}  # Sent for no value.


def groups_in(log: Log, streams: dict[str, Series], channels: Channels) -> dict[str, Series]:
    """Those of GROUPS that the log holds. Its `streams` go before any other source."""

    def candidates(name: str) -> Iterator[Series]:
        if name in streams:
            yield streams[name]
        yield from (_read(log, name, source) for source in SOURCES.get(name, []))
        for message, field in OLD_STICKS.items() if name == "sticks" else ():
            yield sticks_of(log.series(message, *map(field.format, channels.sticks)))

    groups = {}
    for name in GROUPS:
        cleaned = (one.cleaned() for one in candidates(name))
        if found := next((one for one in cleaned if len(one.time_s)), None):
            groups[name] = found
    if "position" not in groups and SITE in groups:
        groups["position"] = _local(groups[SITE])
    return groups


def _read(log: Log, name: str, source: Source) -> Series:
    instance = INSTANCES.get(source.message, "I")
    series = log.series(source.message, *source.fields.split(), instance=instance)
    values = series.values[:, : len(GROUPS[name])] * source.scale
    if source is BY_COURSE:
        speed_mps, course_rad, down_mps = values.T
        level_mps = speed_mps * np.exp(1j * np.nan_to_num(course_rad))
        values = np.column_stack([level_mps.real, level_mps.imag, down_mps])
    if name == "estimator status":  # PX4 has NaN for a sensor that is not in use.
        values = np.nan_to_num(values)
    known = ~np.isclose(values[:, -1], UNKNOWN.get(name, np.nan))
    if name == SITE:
        known = values[:, :2].all(axis=1) & (np.abs(values[:, 0]) <= 90)
    return series._replace(values=values).rows(known)


def _local(sites: Series) -> Series:
    origin = Site(*sites.values[0, :2].tolist())
    places_m = np.array([offset_ned_m(origin, Site(*one)) for one in sites.values[:, :2].tolist()])
    places_m[:, 2] = sites.values[0, 2] - sites.values[:, 2]
    return sites._replace(values=places_m)

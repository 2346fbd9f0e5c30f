"""A log's raw sensors as readings, in the order in which they were logged."""

from collections.abc import Iterator
from functools import partial
from heapq import merge
from pathlib import Path

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.errors import InputError
from flightctl.logs.formats.dataflash import DataFlash
from flightctl.logs.formats.log import Log
from flightctl.logs.formats.tlog import Tlog
from flightctl.logs.formats.ulog import Ulog
from flightctl.logs.read import read_log
from flightctl.logs.series import Series
from flightctl.navigation.decoder import MESSAGES, Decoder
from flightctl.navigation.readings import Fix, Sample, velocity_of
from flightctl.paths.geodesy import Site
from flightctl.settings import Settings
from flightctl.state import STEP_S

Readings = Iterator[Sample | Fix]
LARGEST = 1e10  # Above a longitude in 1e-7 degrees.
IMU, MAGNETOMETER, AIR = "sensor_combined", "vehicle_magnetometer", "vehicle_air_data"
RECEIVERS = "vehicle_gps_position", "sensor_gps"


def read_readings(path: Path, settings: Settings) -> Readings:
    match log := read_log(path, settings):
        case Tlog():
            rows = log.rows(*(mavlink.mavlink_map[one].msgname for one in MESSAGES))
            return filter(None, map(Decoder().take, log.frames(rows)))
        case DataFlash():
            return _of_dataflash(log)
        case Ulog():
            return _of_ulog(log)
    cause = "this is text, such as a CSV log, and holds no raw sensors"
    raise InputError(path, cause, "Give the flight's .tlog, .bin or .ulg")


def _of_dataflash(log: Log) -> Readings:
    series = partial(_series, log)
    gps = series("GPS", "Status", "Lat", "Lng", "Alt", "Spd", "GCrs", "VZ")
    stated = series("GPA", "HAcc", "VAcc", "SAcc", "SMS")
    extras = dict(zip(stated.time_s.tolist(), stated.values.tolist(), strict=True))
    fixes = []
    for time_s, (kind, *site, altitude_m, speed, course, down) in _rows(gps):
        horizontal, vertical, of_speed, arrival_ms = extras.get(time_s, (0.0, 0.0, 0.0, 0.0))
        level = velocity_of(speed, course)
        # The record is written a little after the fix arrived.
        arrival_s = arrival_ms / 1000 if 0 < time_s - arrival_ms / 1000 < 0.5 else time_s
        velocity = (*level, down) if level and down else level  # Some receivers leave it at 0.
        accuracy = horizontal, vertical, of_speed
        fixes.append(Fix(arrival_s, int(kind), Site(*site), altitude_m, velocity, accuracy))
    imu = series("IMU", "GyrX", "GyrY", "GyrZ", "AccX", "AccY", "AccZ")
    return _merged(imu, series("MAG", "MagX", "MagY", "MagZ"), series("BARO", "Alt"), fixes)


def _of_ulog(topics: Log) -> Readings:
    series = partial(_series, topics)

    def axes(name: str) -> list[str]:
        return [f"{name}[{i}]" for i in range(3)]

    receiver = next((name for name in RECEIVERS if name in topics), "")
    whole = "lat" in topics.get(receiver, {})  # Before PX4 1.15, in 1e-7 degrees and mm.
    place = ("lat", "lon", "alt") if whole else ("latitude_deg", "longitude_deg", "altitude_msl_m")
    velocity = "vel_n_m_s", "vel_e_m_s", "vel_d_m_s"
    gps = series(receiver, "fix_type", *place, *velocity, "eph", "epv", "s_variance_m_s")
    gps.values[:, 1:4] /= (1e7, 1e7, 1e3) if whole else 1
    fixes = [
        Fix(time_s, int(kind), Site(north, east), up, (vn, ve, vd), (eph, epv, of_speed))
        for time_s, (kind, north, east, up, vn, ve, vd, eph, epv, of_speed) in _rows(gps)
    ]
    return _merged(
        series(IMU, *axes("gyro_rad"), *axes("accelerometer_m_s2")),
        series(MAGNETOMETER if MAGNETOMETER in topics else IMU, *axes("magnetometer_ga")),
        series(AIR if AIR in topics else IMU, "baro_alt_meter"),
        fixes,
    )


def _series(log: Log, name: str, *fields: str) -> Series:
    return log.series(name, *fields, instance="I").cleaned(LARGEST)


def _rows(series: Series) -> Iterator[tuple[float, list[float]]]:
    return zip(series.time_s.tolist(), series.values.tolist(), strict=True)


def _merged(imu: Series, compass: Series, barometer: Series, fixes: list[Fix]) -> Readings:
    imu = _thinned(imu)
    fields, heights = (
        dict(zip(imu.time_s.searchsorted(one.time_s).tolist(), one.values.tolist(), strict=True))
        for one in (compass, barometer)
    )

    def samples() -> Iterator[Sample]:
        for i, (time_s, (p, q, r, x, y, z)) in enumerate(_rows(imu)):
            field, height = fields.get(i), heights.get(i)
            yield Sample(
                time_s,
                (p, q, r),
                (x, y, z),
                (field[0], field[1], field[2]) if field else None,
                height[0] if height else None,
            )

    return merge(samples(), fixes, key=lambda reading: reading.time_s)


def _thinned(imu: Series) -> Series:
    """A fast IMU as means of about 20 ms, which keep its integral and lose its vibration."""
    if len(imu.time_s) < 2 or imu.period_s > 0.6 * STEP_S:
        return imu
    _, starts, counts = np.unique(imu.time_s // STEP_S, return_index=True, return_counts=True)
    means = np.add.reduceat(np.column_stack([imu.time_s, imu.values]), starts) / counts[:, None]
    return Series(imu.name, means[:, 0], means[:, 1:])

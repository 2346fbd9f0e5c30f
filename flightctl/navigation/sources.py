"""A log's raw sensors as readings, in the order in which they were logged."""

import io
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from heapq import merge
from pathlib import Path

import numpy as np
from pyulog import ULog

from flightctl.arrays import Array
from flightctl.errors import InputError
from flightctl.files import read_bytes
from flightctl.link.framer import scan
from flightctl.link.messages import AUTOPILOT_COMPONENT
from flightctl.logs import dataflash, read, tlog, ulog
from flightctl.logs.records import Records, binary_records, text_records
from flightctl.logs.streams import Series
from flightctl.navigation.decoder import MESSAGES, Decoder
from flightctl.navigation.readings import Fix, Sample, velocity_of
from flightctl.paths.geodesy import Site
from flightctl.settings import Settings
from flightctl.state import STEP_S

Tables = Mapping[str, Records]
Readings = Iterator[Sample | Fix]
RECORDS = {"IMU", "MAG", "BARO", "GPS", "GPA"}
IMU, MAGNETOMETER, AIR = "sensor_combined", "vehicle_magnetometer", "vehicle_air_data"
RECEIVERS = "vehicle_gps_position", "sensor_gps"


def read_readings(path: Path, settings: Settings) -> Readings:
    data = read_bytes(path, "flight log", read.LIMIT_MIB)
    match read._reader(path, data[: read.HEAD]):
        case tlog.read_tlog:
            return _of_tlog(path, data, settings.autopilot_system)
        case dataflash.read_binary_dataflash:
            return _of_dataflash(binary_records(data, RECORDS))
        case dataflash.read_text_dataflash:
            return _of_dataflash(text_records(data, RECORDS))
        case ulog.read_ulog:
            return _of_ulog(path, data)
    cause = "this is text, such as a CSV log, and holds no raw sensors"
    raise InputError(path, cause, "Give the flight's .tlog, .bin or .ulg")


def _of_tlog(path: Path, data: bytes, system: int) -> Readings:
    frames = [f for f in scan(data, MESSAGES, whole=True)[0] if f.component == AUTOPILOT_COMPONENT]
    senders = Counter(frame.system for frame in frames)
    if system not in senders and len(senders) > 1:
        cause = f"it holds the systems {sorted(senders)}, but not {system}"
        raise InputError(path, cause, "Set autopilot_system in the --config file")
    ours = (frame for frame in frames if frame.system == system or len(senders) == 1)
    return filter(None, map(Decoder().take, ours))


def _of_dataflash(tables: Tables) -> Readings:
    def series(name: str, *fields: str) -> Series:
        table = tables.get(name, {})
        # In old logs, the GPS's TimeMS is of its week and T is the autopilot's.
        clock = next((one for one in ("TimeUS", "T") if one in table), "TimeMS")
        return _series(table, clock, 1e6 if clock == "TimeUS" else 1e3, fields)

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


def _of_ulog(path: Path, data: bytes) -> Readings:
    try:
        with redirect_stdout(io.StringIO()):
            log = ULog(ulog._Onward(data), [IMU, MAGNETOMETER, AIR, *RECEIVERS])
    except Exception as error:  # On damage pyulog raises errors of many kinds.
        cause = f"this ULog cannot be read ({type(error).__name__}: {error})"
        raise InputError(path, cause, "Download it from the autopilot again") from None
    topics = {topic.name: topic.data for topic in log.data_list if topic.multi_id == 0}

    def series(name: str, *fields: str) -> Series:
        return _series(topics.get(name, {}), "timestamp", 1e6, fields)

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


def _series(table: Records, clock: str, per_s: float, fields: tuple[str, ...]) -> Series:
    """The first instance's sound rows; none if the table lacks a field."""
    columns = [table.get(name) for name in (clock, *fields)]
    numbers = [
        one for one in columns if one is not None and one.dtype.kind in "fiu" and one.ndim == 1
    ]
    if len(numbers) < len(columns):
        return Series("", np.empty(0), np.empty((0, len(fields))))
    with np.errstate(invalid="ignore"):
        rows: Array = np.column_stack(numbers).astype(float)
    if "I" in table:
        rows = rows[table["I"] == 0]
    # `cleaned` takes a large number for damage, which a longitude in 1e-7 degrees is not.
    _, time_s, shrunk = Series("", rows[:, 0] / per_s, rows[:, 1:] / 128).cleaned()
    return Series("", time_s, shrunk * 128)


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

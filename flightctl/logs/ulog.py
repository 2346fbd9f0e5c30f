"""Reading PX4's ULog files.

The sticks are those of manual_control_setpoint, with its signs: roll, pitch (positive is nose
down), throttle and yaw, each from -1 to 1.
"""

import io
import warnings
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from pyulog import ULog
from scipy.spatial.transform import Rotation

from flightctl.errors import InputError
from flightctl.logs.records import Records
from flightctl.logs.streams import Phase, Series, Streams, phases_of
from flightctl.logs.vehicles import other_by_type
from flightctl.settings import Settings

Topics = dict[str, Records]

MAGIC = b"ULog\x01\x12\x35"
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


class _Onward(io.BytesIO):
    """A file in which a read past the end still moves on by all that was asked for.

    On damage pyulog steps back by the length that it asked for. After a short read, that would
    put it before the damage again, for ever.
    """

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if size and len(data) < size:
            self.seek(size - len(data), io.SEEK_CUR)
        return data


def read_ulog(path: Path, data: bytes, settings: Settings) -> Streams:
    topics, parameters = _parsed(path, data)
    position = _where(topics, POSITION, ("x", "y", "z"), "xy_valid", "z_valid")
    velocity = _where(topics, POSITION, ("vx", "vy", "vz"), "v_xy_valid", "v_z_valid")
    if RATES in topics:
        rates = _series(topics, RATES, "xyz[0]", "xyz[1]", "xyz[2]")
    else:
        rates = _series(topics, ATTITUDE, "rollspeed", "pitchspeed", "yawspeed")
    vehicle = parameters.get("MAV_TYPE")
    return Streams(
        position_ned_m=position,
        angles_rad=_angles(topics),
        velocity_ned_mps=velocity,
        rates_body_radps=rates,
        sticks=_sticks(topics),
        phases=_phases(topics, rates),
        other_vehicle=other_by_type(vehicle) if isinstance(vehicle, int) else "",
        rate_remedy=RATE_REMEDY,
        autopilot="px4",
    )


def _parsed(path: Path, data: bytes) -> tuple[Topics, dict[str, object]]:
    try:
        with redirect_stdout(io.StringIO()):  # pyulog prints what it passes over.
            log = ULog(_Onward(data), TOPICS)
    except Exception as error:  # On damage it raises errors of many kinds.
        cause = f"this ULog cannot be read ({type(error).__name__}: {error})"
        raise InputError(path, cause, "Download it from the autopilot again") from None
    topics = {topic.name: topic.data for topic in log.data_list if topic.multi_id == 0}
    return topics, log.initial_parameters


def _series(topics: Topics, name: str, *fields: str) -> Series:
    """Empty if the topic lacks one of the fields. Times are those of publication, as on a link."""
    topic, fields = topics.get(name, {}), ("timestamp", *fields)
    table = np.empty((0, len(fields)))
    if topic.keys() >= {*fields}:
        with np.errstate(invalid="ignore"):  # A logged NaN is dropped later.
            table = np.column_stack([topic[field].astype(float) for field in fields])
    return Series(name, table[:, 0] / 1e6, table[:, 1:])


def _where(topics: Topics, name: str, fields: tuple[str, ...], *flags: str) -> Series:
    """NaN where one of the flags, if the topic has it, is false."""
    series = _series(topics, name, *fields)
    for flag in flags:
        valid = _series(topics, name, flag).values[:, 0]
        if len(valid) == len(series.time_s):
            series.values[valid == 0] = np.nan
    return series


def _angles(topics: Topics) -> Series:
    name, time_s, attitudes = _series(topics, ATTITUDE, "q[0]", "q[1]", "q[2]", "q[3]").cleaned()
    unit = np.abs(np.linalg.norm(attitudes, axis=1) - 1) < 0.01
    angles_rad = np.empty((0, 3))
    if unit.any():
        with warnings.catch_warnings(action="ignore"):  # Of gimbal lock, with the nose straight up.
            angles_rad = Rotation.from_quat(attitudes[unit], scalar_first=True).as_euler("xyz")
    return Series(name, time_s[unit], angles_rad)


def _sticks(topics: Topics) -> Series:
    if "throttle" in topics.get(STICKS, {}):
        return _where(topics, STICKS, ("roll", "pitch", "throttle", "yaw"), "valid")
    sticks = _where(topics, STICKS, ("y", "x", "z", "r"), "valid").cleaned()
    sticks.values[:, 2] = 2 * sticks.values[:, 2] - 1  # The older z runs from 0 to 1.
    return sticks


def _phases(topics: Topics, rates: Series) -> list[Phase]:
    arming = _series(topics, STATUS, "arming_state").cleaned()
    landed = _series(topics, LANDED, "landed").cleaned()
    if not len(arming.time_s):
        return []
    time_s = np.union1d(arming.time_s, landed.time_s)
    flying = arming.held_at(time_s) == ARMED
    if len(landed.time_s):
        flying &= landed.held_at(time_s) == 0
    # One damaged stamp must not lengthen the flight.
    end_s = float(np.median((rates if len(rates.time_s) else arming).time_s[-5:]))
    return phases_of(
        _series(topics, STATUS, "nav_state"),
        Series(STATUS, time_s, flying.astype(float)),
        lambda number: MODES.get(number, f"PX4 mode {number}"),
        end_s,
    )

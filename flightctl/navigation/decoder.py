"""One autopilot's frames as readings, from one IMU and on a clock that does not wrap."""

import math
from collections import Counter
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.framer import Frame
from flightctl.navigation.readings import Fix, Sample, height_of, velocity_of
from flightctl.paths.geodesy import Site
from flightctl.state import GRAVITY_MPS2

HIGHRES, SCALED = mavlink.MAVLINK_MSG_ID_HIGHRES_IMU, mavlink.MAVLINK_MSG_ID_SCALED_IMU
GPS, PRESSURE = mavlink.MAVLINK_MSG_ID_GPS_RAW_INT, mavlink.MAVLINK_MSG_ID_SCALED_PRESSURE
INSTANCE = {HIGHRES: 15, mavlink.MAVLINK_MSG_ID_RAW_IMU: 10}  # The field that names the IMU.
MESSAGES = {*INSTANCE, SCALED, GPS, PRESSURE}
UNKNOWN = 2**16 - 1
# A fix that bears a date, or a time far from the IMU's, is timed by its arrival.
UNIX_US, OTHER_CLOCK_US = 10**15, 10**7
OVERTAKING = 3  # Another IMU stream takes over once it sends so many samples to none of ours.
RESTART_US = 1_000_000


class Decoder:
    def __init__(self) -> None:
        self._source: tuple[int, int] | None = None
        self._rivals: Counter[tuple[int, int]] = Counter()
        self._time_us = 0
        self._last_fix: tuple[int, ...] = ()
        self._height_m: float | None = None

    def take(self, frame: Frame) -> Sample | Fix | None:
        if frame.message_id not in MESSAGES:
            return None
        fields = frame.fields()
        if frame.message_id == GPS:
            return self._fix(fields)
        if frame.message_id == PRESSURE:
            self._height_m = height_of(100 * fields[1])
            return None
        return self._sample(frame.message_id, fields)

    def _elapsed_us(self, stamp_us: int) -> int:
        """Right across a wrap at 2**32 µs, and so also across one at 2**32 ms."""
        return (stamp_us - self._time_us + 2**31) % 2**32 - 2**31

    def _sample(self, message_id: int, fields: tuple[Any, ...]) -> Sample | None:
        stamp_us = fields[0] * (1000 if message_id == SCALED else 1)
        source = message_id, fields[INSTANCE[message_id]] if message_id in INSTANCE else 0
        if self._source and source != self._source:
            self._rivals[source] += 1
            if self._rivals[source] < OVERTAKING:
                return None
        self._rivals.clear()
        step_us = self._elapsed_us(stamp_us)
        running = self._source and abs(step_us) < RESTART_US
        self._time_us = self._time_us + step_us if running else stamp_us % (1000 * 2**32)
        self._source = source
        if message_id == HIGHRES:
            ax, ay, az, p, q, r = fields[1:7]
            pressure_hpa, _, altitude_m = fields[10:13]
            self._height_m = height_of(100 * pressure_hpa) or altitude_m or self._height_m
        else:
            ax, ay, az, p, q, r = [_uncut(count) / 1000 for count in fields[1:7]]
            ax, ay, az = ax * GRAVITY_MPS2, ay * GRAVITY_MPS2, az * GRAVITY_MPS2
        height_m, self._height_m = self._height_m, None
        return Sample(self._time_us / 1e6, (p, q, r), (ax, ay, az), fields[7:10], height_m)

    def _fix(self, fields: tuple[int, ...]) -> Fix | None:
        """ArduPilot repeats a fix, with its stamp, until the receiver gives the next."""
        stamp_us, latitude, longitude, altitude_mm, _, _, speed, course, kind = fields[:9]
        if fields[:4] == self._last_fix or not self._source:
            return None
        self._last_fix = fields[:4]
        ahead_us = self._elapsed_us(stamp_us)
        if not 0 < stamp_us < UNIX_US or abs(ahead_us) > OTHER_CLOCK_US:
            ahead_us = 0
        velocity = velocity_of(_uncut(speed) / 100, course / 100 if speed else 0)
        horizontal_mm, vertical_mm, speed_mmps = fields[11:14]
        return Fix(
            (self._time_us + ahead_us) / 1e6,
            kind,
            Site(latitude / 1e7, longitude / 1e7),
            altitude_mm / 1000,
            () if speed == UNKNOWN else velocity,
            (horizontal_mm / 1000, vertical_mm / 1000, speed_mmps / 1000),
        )


def _uncut(count: int) -> float:
    """ArduPilot cuts towards zero, which on average loses half a count."""
    return count + math.copysign(0.5, count) if count else 0.0

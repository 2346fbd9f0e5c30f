"""What GPS, the compass and the barometer say about the filter's errors."""

import math
from collections.abc import Mapping

import numpy as np

from flightctl.maths import (
    Vector,
    add,
    dot,
    rotation_of,
    scale,
    shorten,
    subtract,
    to_body,
    to_world,
    turn,
)
from flightctl.navigation.channel import Channel, Tally
from flightctl.navigation.inertial import (
    ATTITUDE,
    COMPASS_DELAY,
    DATUM,
    DELAY,
    DEVIATION,
    DOWN,
    IRON,
    SIZE,
    Motion,
)
from flightctl.navigation.kalman import IDENTITY, Kalman, Measurement, turning
from flightctl.navigation.readings import DIFFERENTIAL, RTK_FIXED, RTK_FLOAT, Fix
from flightctl.state import wrap_rad

# With the unit of each one's innovations.
CHANNELS = {
    "position": "m",
    "height": "m",
    "velocity": "m/s",
    "climb": "m/s",
    "compass": "rad",
    "barometer": "m",
}
# For a fix that states no accuracy.
ORDINARY = 1.0, 2.0, 0.2
USUAL = {DIFFERENTIAL: (0.7, 1.4, 0.2), RTK_FLOAT: (0.3, 0.5, 0.1), RTK_FIXED: (0.05, 0.08, 0.1)}
FINEST_M, FINEST_MPS, COARSEST = 0.008, 0.01, 1000.0
COMPASS_RAD, COMPASS_LAG_S, BAROMETER_M = 0.03, 0.05, 0.5
LASTING_S = 2.0  # A jump of this age is taken for the truth.
# Below these, the motion is mostly the filter's own noise, which says nothing about the delay.
STILL_MPS, STILL_MPS2, STILL_RADPS = 0.1, 0.2, 0.1
ADRIFT_MPS = 20.0


def accuracy_of(fix: Fix) -> list[float]:
    usual = USUAL.get(fix.kind, ORDINARY)
    return [
        min(max(stated, FINEST_M), COARSEST) if stated > 0 else guess
        for stated, guess in zip(fix.accuracy, usual, strict=True)
    ]


class Aiding:
    def __init__(
        self,
        kalman: Kalman,
        antenna_body_m: Vector,
        field_ned: Vector,
        tallies: Mapping[str, Tally],
    ) -> None:
        self._kalman, self._antenna_body_m = kalman, antenna_body_m
        self._declination_rad = math.atan2(field_ned[1], field_ned[0])
        self._has_datum = False
        self.position, self._height, self.velocity, self._climb, self.compass, self._barometer = (
            Channel(tallies[name], kalman.motion.time_s) for name in CHANNELS
        )

    def gps(self, fix: Fix, position_ned_m: Vector, acceleration: Vector) -> list[Measurement]:
        kalman, motion = self._kalman, self._kalman.motion
        rotation, (x, y, z) = rotation_of(motion.attitude), self._antenna_body_m
        p, q, r = motion.rates_body_radps
        arm = to_world(rotation, (x, y, z))
        swing = to_world(rotation, (q * z - r * y, r * x - p * z, p * y - q * x))
        velocity = add(motion.velocity_ned_mps, swing)
        away = list(subtract(position_ned_m, add(motion.position_ned_m, arm)))
        faster = [got - ours for got, ours in zip(fix.velocity_ned_mps, velocity, strict=False)]
        rows = IDENTITY[:6].copy()
        rows[:, ATTITUDE] = turning(arm) + turning(swing)
        rows[:, DELAY] = _behind(velocity, STILL_MPS) + _behind(acceleration, STILL_MPS2)

        horizontal_m, vertical_m, speed_mps = accuracy_of(fix)
        measurements = []
        for channel, part, stated_m in (
            (self.position, slice(0, 2), horizontal_m),
            (self._height, slice(2, 3), vertical_m),
        ):
            if channel.rejected_for_s >= LASTING_S:
                for index in range(part.start, part.stop):
                    kalman.forget(index, math.hypot(*away[part]))
            # Other fixes wander too slowly for innovations to show it, so they are no better than
            # they say.
            least_m = FINEST_M if fix.kind == RTK_FIXED else stated_m
            measurements += channel.weigh(kalman, away[part], rows[part], stated_m, least_m)
        if faster:
            measurements += self.velocity.weigh(
                kalman, faster[:2], rows[3:5], speed_mps, FINEST_MPS
            )
        if faster[2:]:
            measurements += self._climb.weigh(kalman, faster[2:], rows[5:], speed_mps, FINEST_MPS)
        return measurements

    def adrift(self) -> list[Measurement]:
        """Long without GPS, only that no aircraft accelerates for ever keeps the horizon level."""
        north, east, down = self._kalman.motion.velocity_ned_mps
        return [
            Measurement(-v, IDENTITY[3 + i], ADRIFT_MPS**2)
            for i, v in enumerate((north, east, down))
        ]

    def heading(self, motion: Motion, direction_body: Vector) -> list[Measurement]:
        """Only the field's bearing is used, since its dip and strength are easily disturbed."""
        calibration, rates = self._kalman.calibration, motion.rates_body_radps
        rotation = rotation_of(turn(motion.attitude, scale(rates, -calibration.compass_delay_s)))
        north, east, down = to_world(rotation, subtract(direction_body, calibration.iron))
        level = north * north + east * east
        if level < 0.05**2:
            return []
        rows = np.zeros((1, SIZE))
        rows[0, ATTITUDE] = slope = north * down / level, east * down / level, -1.0
        rows[0, COMPASS_DELAY] = dot(slope, to_world(rotation, _behind(rates, STILL_RADPS)))
        rows[0, IRON] = to_body(rotation, (-east / level, north / level, 0.0))
        rows[0, DEVIATION] = 1.0
        off_rad = math.atan2(east, north) - self._declination_rad - calibration.deviation_rad
        sigma_rad = COMPASS_RAD + COMPASS_LAG_S * math.hypot(*rates)
        return self.compass.weigh(self._kalman, [wrap_rad(off_rad)], rows, sigma_rad, sigma_rad)

    def height(self, motion: Motion, height_m: float) -> list[Measurement]:
        """The datum drifts freely enough that a good GPS height prevails."""
        kalman = self._kalman
        above_m = height_m - kalman.calibration.datum_m + motion.position_ned_m[2]
        if not self._has_datum or self._barometer.rejected_for_s >= LASTING_S:
            kalman.forget(DATUM, BAROMETER_M)
            datum_m = kalman.calibration.datum_m + above_m
            kalman.calibration = kalman.calibration._replace(datum_m=datum_m)
            self._has_datum, above_m = True, 0.0
        rows = (IDENTITY[DATUM] - IDENTITY[DOWN])[None]
        return self._barometer.weigh(kalman, [above_m], rows, BAROMETER_M, BAROMETER_M)


def _behind(change: Vector, still: float) -> Vector:
    """How a reading depends on its delay."""
    return subtract(shorten(change, still), change)

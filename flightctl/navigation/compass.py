"""The compass. Only its field's bearing is used, since dip and strength are easily disturbed."""

import math

import numpy as np

from flightctl.maths import Vector, dot, rotation_of, scale, subtract, to_body, to_world, turn
from flightctl.navigation.channel import Channel, Tally
from flightctl.navigation.inertial import (
    ATTITUDE,
    COMPASS_DELAY,
    DEVIATION,
    HEADING,
    IRON,
    SIZE,
    Motion,
)
from flightctl.navigation.kalman import IDENTITY, Kalman, Measurement, beyond
from flightctl.state import wrap_rad

NOISE_RAD, QUIETEST_RAD, JITTER_S, STILL_RADPS = 0.05, 0.012, 0.03, 0.1
STEEPEST = 0.05  # A field with a smaller level share has no bearing.
SWING_S, LARGEST_DEVIATION_RAD = 0.1, math.radians(20)
DOUBT_RAD = 0.01  # For each reading of a deviant compass, since the fault may be the heading's.


class Compass:
    def __init__(self, kalman: Kalman, field_ned: Vector, tally: Tally) -> None:
        self._kalman, self._declination_rad = kalman, math.atan2(field_ned[1], field_ned[0])
        self._channel = Channel(tally, kalman.motion.time_s, strict=True)
        self.agreed_at_s = kalman.motion.time_s

    def measure(self, motion: Motion, direction_body: Vector) -> list[Measurement]:
        kalman, rates = self._kalman, motion.rates_body_radps
        calibration = kalman.calibration
        rotation = rotation_of(turn(motion.attitude, scale(rates, -calibration.compass_delay_s)))
        north, east, down = to_world(rotation, subtract(direction_body, calibration.iron))
        level = north * north + east * east
        if level < STEEPEST**2:
            return []
        rows = np.zeros((1, SIZE))
        rows[0, ATTITUDE] = slope = north * down / level, east * down / level, -1.0
        rows[0, COMPASS_DELAY] = -dot(slope, to_world(rotation, beyond(rates, STILL_RADPS)))
        rows[0, IRON] = to_body(rotation, (-east / level, north / level, 0.0))
        rows[0, DEVIATION] = 1.0
        deviation_rad = wrap_rad(math.atan2(east, north) - self._declination_rad)
        off_rad = wrap_rad(deviation_rad - calibration.deviation_rad)
        if self._channel.rejected_for_s >= SWING_S:
            # The field has turned and the gyros have not. From its new bearing it still serves
            # against their drift.
            kalman.loosen(IDENTITY[DEVIATION], abs(off_rad))
            kalman.calibration, off_rad = calibration._replace(deviation_rad=deviation_rad), 0.0
        if abs(deviation_rad) < LARGEST_DEVIATION_RAD:
            self.agreed_at_s = motion.time_s
        else:
            kalman.loosen(IDENTITY[DEVIATION] + IDENTITY[HEADING], DOUBT_RAD)
        # Its errors last for many readings, so even a quiet one gets no more weight.
        noise_rad = NOISE_RAD + JITTER_S * math.hypot(*rates)
        weighed = self._channel.weigh(kalman, [off_rad], rows, noise_rad, QUIETEST_RAD)
        return [one._replace(variance=max(one.variance, noise_rad**2)) for one in weighed]

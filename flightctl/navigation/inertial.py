"""Dead reckoning on the IMU, and the errors of it that the filter estimates."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from flightctl.flatten import flatten
from flightctl.maths import (
    Quaternion,
    Vector,
    add,
    follow,
    rotation_of,
    scale,
    subtract,
    to_body,
    to_world,
    turn,
)
from flightctl.navigation.readings import Sample
from flightctl.state import GRAVITY_MPS2, State

# The error state. The attitude's error is a small turn about north, east and down.
POSITION, VELOCITY, ATTITUDE, GYRO, ACCELEROMETER, IRON = (slice(i, i + 3) for i in range(0, 18, 3))
DOWN, TILT, HEADING = 2, slice(6, 8), 8
DEVIATION, DELAY, COMPASS_DELAY, DATUM, SIZE = range(18, 23)
ZERO = (0.0, 0.0, 0.0)


class Calibration(NamedTuple):
    """What is wrong with the sensors."""

    gps_delay_s: float  # Behind the IMU, as is the next.
    compass_delay_s: float = 0.05  # ArduPilot's own filter takes it for 60 ms in all.
    gyro_radps: Vector = ZERO
    accelerometer_mps2: Vector = ZERO
    iron: Vector = ZERO  # The airframe's own field, as a share of the Earth's.
    deviation_rad: float = 0.0  # Of the local field from the declination.
    datum_m: float = 0.0  # The barometer's reading at the origin.

    def corrected(self, error: Sequence[float]) -> "Calibration":
        return Calibration(
            self.gps_delay_s + error[DELAY],
            self.compass_delay_s + error[COMPASS_DELAY],
            add(self.gyro_radps, _part(error, GYRO)),
            add(self.accelerometer_mps2, _part(error, ACCELEROMETER)),
            add(self.iron, _part(error, IRON)),
            self.deviation_rad + error[DEVIATION],
            self.datum_m + error[DATUM],
        )


class Motion(NamedTuple):
    time_s: float
    position_ned_m: Vector
    attitude: Quaternion
    velocity_ned_mps: Vector
    rates_body_radps: Vector
    acceleration_ned_mps2: Vector

    def corrected(self, error: Sequence[float]) -> "Motion":
        angle_body_rad = to_body(rotation_of(self.attitude), _part(error, ATTITUDE))
        return Motion(
            self.time_s,
            add(self.position_ned_m, _part(error, POSITION)),
            turn(self.attitude, angle_body_rad),
            add(self.velocity_ned_mps, _part(error, VELOCITY)),
            subtract(self.rates_body_radps, _part(error, GYRO)),
            self.acceleration_ned_mps2,
        )


@flatten
def moved(motion: Motion, sample: Sample, calibration: Calibration) -> Motion:
    """On to the sample's time, by the trapezoid rule."""
    half_s = (sample.time_s - motion.time_s) / 2
    rates = subtract(sample.rates_body_radps, calibration.gyro_radps)
    attitude = turn(motion.attitude, scale(add(motion.rates_body_radps, rates), half_s))
    force = subtract(sample.force_body_mps2, calibration.accelerometer_mps2)
    north, east, down = to_world(rotation_of(attitude), force)
    acceleration = north, east, down + GRAVITY_MPS2
    gain = scale(add(motion.acceleration_ned_mps2, acceleration), half_s)
    velocity = add(motion.velocity_ned_mps, gain)
    position = add(motion.position_ned_m, scale(add(motion.velocity_ned_mps, velocity), half_s))
    return Motion(sample.time_s, position, attitude, velocity, rates, acceleration)


@flatten
def state_ahead(motion: Motion, ahead_s: float) -> State:
    _, position, attitude, velocity, rates, acceleration = motion
    return State(
        add(position, scale(velocity, ahead_s)),
        turn(attitude, scale(rates, ahead_s)),
        add(velocity, scale(acceleration, ahead_s)),
        rates,
    )


def angle_between(start: Quaternion, end: Quaternion) -> Vector:
    """The small turn about the body axes that leads from one attitude to the other."""
    (a, b, c, d), (w, x, y, z) = start, end
    half = (
        a * x - b * w - c * z + d * y,
        a * y + b * z - c * w - d * x,
        a * z - b * y + c * x - d * w,
    )
    return scale(half, math.copysign(2, a * w + b * x + c * y + d * z))


def between(before: Sample, after: Sample, time_s: float) -> Sample:
    share = (time_s - before.time_s) / (after.time_s - before.time_s)
    return Sample(
        time_s,
        follow(before.rates_body_radps, after.rates_body_radps, share),
        follow(before.force_body_mps2, after.force_body_mps2, share),
    )


def _part(error: Sequence[float], part: slice) -> Vector:
    x, y, z = error[part]
    return x, y, z

"""The error-state Kalman filter: dead reckoning, its covariance, and corrections to both."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from filterpy.kalman import predict, update

from flightctl.arrays import Array
from flightctl.maths import Vector, dot, rotation_of, scale, subtract
from flightctl.navigation.inertial import (
    ACCELEROMETER,
    ATTITUDE,
    DATUM,
    DELAY,
    DEVIATION,
    GYRO,
    HEADING,
    IRON,
    POSITION,
    SIZE,
    TILT,
    VELOCITY,
    Calibration,
    Motion,
)
from flightctl.navigation.settings import LONGEST_GPS_DELAY_S
from flightctl.state import GRAVITY_MPS2

IDENTITY, NO_ERROR = np.eye(SIZE), np.zeros(SIZE)


def sigmas(*parts: tuple[slice | int, float]) -> Array:
    values = np.zeros(SIZE)
    for part, value in parts:
        values[part] = value
    return values


# How far each error walks in a second.
WALK = sigmas(
    (POSITION, 0.002),
    (ATTITUDE, 2e-4),
    (GYRO, 1e-4),
    (ACCELEROMETER, 5e-4),
    (IRON, 2e-4),
    (DEVIATION, 2e-3),
    (DELAY, 2e-4),
    (DATUM, 0.05),
)
FEIGNED_MPS2 = 0.4  # By vibration, and by a controller that answers the filter's own noise.
GYRO_SCALE = 0.002  # More of the attitude's walk, for each rad/s.
# What the aircraft may do unseen between samples that lie far apart.
UNSEEN_AFTER_S, UNSEEN_RADPS, UNSEEN_MPS2 = 0.05, 0.3, 2.0
# The velocity's walk depends on the airframe's vibration, so it is learned.
QUIETEST_MPS, USUAL_MPS, ROUGHEST_MPS, LEARNING = 0.01, 0.05, 0.25, 0.03


class Measurement(NamedTuple):
    innovation: float
    row: Array  # How it depends on the error state.
    variance: float


class Kalman:
    def __init__(self, motion: Motion, calibration: Calibration, sigma: Array) -> None:
        self.motion, self.calibration = motion, calibration
        self.covariance: Array = np.diag(sigma**2)
        self.transition: Array = IDENTITY
        self._walk_mps = [USUAL_MPS] * 3
        self._surprises = [0.0] * 3

    def predict(self, motions: Sequence[Motion]) -> None:
        """On through the dead reckoning of some tenths of a second."""
        start, end = self.motion, motions[-1]
        span_s = end.time_s - start.time_s
        change = subtract(end.velocity_ned_mps, start.velocity_ned_mps)
        north, east, down = scale(change, 1 / span_s)
        middle = motions[(len(motions) - 1) // 2]
        slope = np.zeros((SIZE, SIZE))
        slope[POSITION, VELOCITY] = IDENTITY[:3, :3]
        slope[VELOCITY, ATTITUDE] = turning((north, east, down - GRAVITY_MPS2))
        # A tilt error feigns an acceleration, which would seem to show the heading in a hover.
        tilt_rad = math.sqrt(self.covariance.diagonal()[TILT].sum())
        feigned_mps2 = math.hypot(FEIGNED_MPS2, GRAVITY_MPS2 * tilt_rad)
        slope[VELOCITY, HEADING] = beyond((-east, north, 0.0), feigned_mps2)
        rotation = np.array(rotation_of(middle.attitude))
        slope[VELOCITY, ACCELEROMETER] = slope[ATTITUDE, GYRO] = -rotation
        slope *= span_s
        self.transition = IDENTITY + slope + slope.dot(slope) / 2

        unseen_s = max(span_s / len(motions) - UNSEEN_AFTER_S, 0.0)
        walk = WALK.copy()
        walk[VELOCITY] = [one + UNSEEN_MPS2 * unseen_s for one in self._walk_mps]
        rate_radps = math.hypot(*middle.rates_body_radps)
        walk[ATTITUDE] += GYRO_SCALE * rate_radps + UNSEEN_RADPS * unseen_s
        half = IDENTITY * (walk * walk * (span_s / 2))
        _, covariance = predict(NO_ERROR, self.covariance + half, self.transition, half)
        self.motion, self.covariance = end, _symmetric(covariance)

    def spread(self, row: Array) -> float:
        """The variance of what a measurement is expected to be."""
        return float(row.dot(self.covariance).dot(row))

    def loosen(self, direction: Array, sigma: float) -> None:
        """Allows for a jump of the error."""
        self.covariance += np.outer(direction, direction * sigma**2)

    def correct(self, measurements: Sequence[Measurement]) -> Array:
        """Returns the error that it took out."""
        if not measurements:
            return NO_ERROR
        innovations, rows, variances = map(np.array, zip(*measurements, strict=True))
        before = self.covariance
        error: Array
        error, after = update(NO_ERROR, before, innovations, np.diag(variances), rows)
        self.covariance = _symmetric(after)
        delay_s = self.calibration.gps_delay_s
        error[DELAY] = min(max(error[DELAY], -0.05 - delay_s), LONGEST_GPS_DELAY_S - delay_s)
        values = error.tolist()
        self.motion = self.motion.corrected(values)
        self.calibration = self.calibration.corrected(values)
        self._learn(values[VELOCITY], (before - after).diagonal()[VELOCITY].tolist())
        return error

    def _learn(self, corrections: list[float], variances: list[float]) -> None:
        """Corrections keep their sign if the IMU is overrated, and alternate if underrated."""
        for i, variance in enumerate(variances):
            surprise = min(max(corrections[i] / math.sqrt(max(variance, 1e-12)), -2.0), 2.0)
            walk_mps = self._walk_mps[i] * math.exp(LEARNING * surprise * self._surprises[i])
            self._walk_mps[i] = min(max(walk_mps, QUIETEST_MPS), ROUGHEST_MPS)
            self._surprises[i] = surprise


def _symmetric(covariance: Array) -> Array:
    """Rounding would slowly part its halves."""
    return (covariance + covariance.T) / 2


def beyond(vector: Vector, noise: float) -> Vector:
    """Whole if it is well above the noise, and next to nothing if it is below."""
    power = (dot(vector, vector) / noise**2) ** 2
    return scale(vector, power / (1 + power))


def turning(vector: Vector) -> tuple[Vector, Vector, Vector]:
    """How a vector in world axes changes with the attitude's error."""
    north, east, down = vector
    return (0.0, down, -east), (-down, 0.0, north), (east, -north, 0.0)

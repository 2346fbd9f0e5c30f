"""A first guess, at rest or in flight, from two fixes and the samples between them."""

import math
import warnings
from collections.abc import Sequence

from scipy.spatial.transform import Rotation

from flightctl.maths import Vector, add, rotation_of, scale, subtract, to_world
from flightctl.navigation.aiding import accuracy_of
from flightctl.navigation.earth import direction_of, position_ned_m
from flightctl.navigation.inertial import (
    ACCELEROMETER,
    COMPASS_DELAY,
    DATUM,
    DELAY,
    DEVIATION,
    GYRO,
    HEADING,
    IRON,
    POSITION,
    TILT,
    VELOCITY,
    ZERO,
    Calibration,
    Motion,
    moved,
)
from flightctl.navigation.kalman import Kalman, sigmas
from flightctl.navigation.readings import Fix, Sample
from flightctl.navigation.settings import Navigation
from flightctl.state import GRAVITY_MPS2

DOUBT = sigmas(
    (VELOCITY, 2.0),
    (TILT, 0.15),
    (HEADING, 0.5),
    (GYRO, 0.005),
    (ACCELEROMETER, 0.04),
    (IRON, 0.05),
    (DEVIATION, 0.02),
    (DELAY, 0.001),  # Until the rest has settled.
    (COMPASS_DELAY, 0.04),
    (DATUM, 1.0),
)
NO_HEADING_RAD = 1.5


def aligned(
    samples: Sequence[Sample],
    first: Fix,
    last: Fix,
    origin: Fix,
    field_ned: Vector,
    settings: Navigation,
) -> Kalman:
    """A filter at the last sample, which is of about the last fix's moment."""
    calibration = Calibration(settings.gps_delay_s - settings.imu_delay_s)
    # Dead reckoning in the first sample's axes sums the force, however the aircraft turns.
    motion = Motion(samples[0].time_s, ZERO, (1.0, 0.0, 0.0, 0.0), ZERO, ZERO, ZERO)
    force, field = ZERO, ZERO
    for sample in samples:
        motion = moved(motion, sample, calibration)
        force = add(force, subtract(motion.acceleration_ned_mps2, (0.0, 0.0, GRAVITY_MPS2)))
        field = add(
            field, to_world(rotation_of(motion.attitude), direction_of(sample.field_body) or ZERO)
        )

    span_s = last.time_s - first.time_s
    mean = scale(position_ned_m(first, last), 1 / span_s)
    measured = first.velocity_ned_mps and last.velocity_ned_mps
    before, after = (fix.velocity_ned_mps if measured else mean for fix in (first, last))
    felt = (after[0] - before[0]) / span_s, (after[1] - before[1]) / span_s, -GRAVITY_MPS2
    doubt = DOUBT.copy()
    doubt[POSITION] = max(accuracy_of(last)[:2]) + 1.0
    if not any(field):  # The nose is most likely where the aircraft is going.
        field, field_ned = rotation_of(motion.attitude)[0], (after[0] + 0.1, after[1], 0.0)
        doubt[HEADING] = NO_HEADING_RAD
    with warnings.catch_warnings(action="ignore"):  # Of parallel vectors, which leave a poor guess.
        axes, _ = Rotation.align_vectors(
            [felt, field_ned], [direction_of(force) or felt, field], [math.inf, 1]
        )
    turned = axes * Rotation.from_quat(motion.attitude, scalar_first=True)
    w, x, y, z = turned.as_quat(scalar_first=True).tolist()
    arm = to_world(rotation_of((w, x, y, z)), settings.antenna_body_m)
    motion = motion._replace(
        position_ned_m=subtract(position_ned_m(origin, last), arm),
        attitude=(w, x, y, z),
        velocity_ned_mps=(after[0], after[1], 0.0),
    )
    return Kalman(moved(motion, samples[-1], calibration), calibration, doubt)

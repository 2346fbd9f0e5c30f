"""Randløv and Alstrøm's bicycle (1998), as Cam, Dembia and Israeli (2013) step it.

Every angle, torque and shift is positive to the left. The heading is zero along +y.
"""

from math import atan, atan2, cos, sin, sqrt
from typing import NamedTuple

from flightctl.maths import clamp

GRAVITY_MPS2, SPEED_MPS = 9.82, 10 / 3.6
WHEELBASE_M, RADIUS_M, HEIGHT_M, RIDER_ABOVE_M, FRONT_TO_MASS_M = 1.11, 0.34, 0.94, 0.30, 0.66
CYCLE_KG, TYRE_KG, RIDER_KG = 15.0, 1.7, 60.0
MOST_STEER_RAD = 1.3963

MOMENT_KGM = (CYCLE_KG + RIDER_KG) * HEIGHT_M
TILT_KGM2 = 13 / 3 * CYCLE_KG * HEIGHT_M**2 + RIDER_KG * (HEIGHT_M + RIDER_ABOVE_M) ** 2
TYRE_KGM2 = TYRE_KG * RADIUS_M**2
SPIN_NMS = TYRE_KGM2 * SPEED_MPS / RADIUS_M


class Bike(NamedTuple):
    steer_rad: float = 0.0
    steer_radps: float = 0.0
    tilt_rad: float = 0.0
    tilt_radps: float = 0.0
    tilt_radps2: float = 0.0
    front_x_m: float = 0.0
    front_y_m: float = WHEELBASE_M
    back_x_m: float = 0.0
    back_y_m: float = 0.0
    heading_rad: float = 0.0


def step(bike: Bike, torque_nm: float, shift_m: float, step_s: float) -> Bike:
    steer, steer_rate, tilt, tilt_rate, _, front_x, front_y, back_x, back_y, heading = bike
    # The curvatures of the tyres' paths and of the centre of mass's, with the sign of the steer.
    front = sin(steer) / WHEELBASE_M
    back = front / cos(steer)
    centre = back / sqrt(1.0 + ((WHEELBASE_M - FRONT_TO_MASS_M) * back) ** 2)
    outward_nm = SPEED_MPS**2 * (TYRE_KG * RADIUS_M * (front + back) + MOMENT_KGM * centre)
    lean = tilt + atan(shift_m / HEIGHT_M)
    tilt_nm = MOMENT_KGM * GRAVITY_MPS2 * sin(lean) - cos(lean) * (
        SPIN_NMS * steer_rate + outward_nm
    )
    tilt_radps2 = tilt_nm / TILT_KGM2

    steer_rate += step_s * (torque_nm - 1.5 * SPIN_NMS * tilt_rate) / (0.5 * TYRE_KGM2)
    tilt_rate += step_s * tilt_radps2
    steer = clamp(steer + step_s * steer_rate, MOST_STEER_RAD)
    tilt += step_s * tilt_rate

    front_x, front_y = _rolled(front_x, front_y, heading + steer, front, SPEED_MPS * step_s)
    back_x, back_y = _rolled(back_x, back_y, heading, back, SPEED_MPS * step_s)
    apart_m = sqrt((back_x - front_x) ** 2 + (back_y - front_y) ** 2)
    if abs(apart_m - WHEELBASE_M) > 0.01:
        back_x = front_x + (back_x - front_x) * WHEELBASE_M / apart_m
        back_y = front_y + (back_y - front_y) * WHEELBASE_M / apart_m
    heading = atan2(back_x - front_x, front_y - back_y)
    return Bike(
        steer, steer_rate, tilt, tilt_rate, tilt_radps2, front_x, front_y, back_x, back_y, heading
    )


def _rolled(x: float, y: float, way: float, curvature: float, metres: float) -> tuple[float, float]:
    """Along a chord. The published model bends it by the sign of the way, not of the steer."""
    sine = (int(way > 0) - int(way < 0)) * metres * abs(curvature) / 2
    cosine = sqrt(1.0 - sine**2)
    return (
        x - metres * (sin(way) * cosine + cos(way) * sine),
        y + metres * (cos(way) * cosine - sin(way) * sine),
    )

"""The Whipple–Carvallo benchmark of Meijaard, Papadopoulos, Ruina and Schwab (2007).

M q'' + v C1 q' + (g K0 + v² K2) q = torques, where q is (tilt, steer). It is its own mirror image,
so it takes the signs of the other model.
"""

from math import cos, pi, sin

from hil.bicycle.randlov import RIDER_KG, Bike

M = (80.81722, 2.31941332208709), (2.31941332208709, 0.29784188199686)
C1 = (0.0, 33.86641391492494), (-0.85035641456978, 1.68540397397560)
K0 = (-80.95, -2.59951685249872), (-2.59951685249872, -0.80329488458618)
K2 = (0.0, 76.59734589573222), (0.0, 2.65431523794604)
GRAVITY_MPS2, WHEELBASE_M, TRAIL_M, RAKE_RAD = 9.81, 1.02, 0.08, pi / 10

Pair = tuple[float, float]


def accelerations(angles: Pair, rates: Pair, torques_nm: Pair, speed_mps: float) -> Pair:
    tilt_nm = torques_nm[0] - _resistance_nm(0, angles, rates, speed_mps)
    steer_nm = torques_nm[1] - _resistance_nm(1, angles, rates, speed_mps)
    (a, b), (c, d) = M
    inverse = 1 / (a * d - b * c)
    return (d * tilt_nm - b * steer_nm) * inverse, (a * steer_nm - c * tilt_nm) * inverse


def step(bike: Bike, torque_nm: float, shift_m: float, step_s: float, speed_mps: float) -> Bike:
    """By the midpoint rule. The benchmark's rider is rigid, so a shift acts by its weight alone."""
    torques_nm = RIDER_KG * GRAVITY_MPS2 * shift_m, torque_nm
    angles, rates = (bike.tilt_rad, bike.steer_rad), (bike.tilt_radps, bike.steer_radps)
    half_rates = _moved(rates, accelerations(angles, rates, torques_nm, speed_mps), step_s / 2)
    pulls = accelerations(_moved(angles, rates, step_s / 2), half_rates, torques_nm, speed_mps)
    tilt, steer = _moved(angles, half_rates, step_s)
    tilt_rate, steer_rate = _moved(rates, pulls, step_s)

    turn_radps = (speed_mps * steer + TRAIL_M * steer_rate) * cos(RAKE_RAD) / WHEELBASE_M
    heading = wrapped(bike.heading_rad + step_s * turn_radps)
    ahead = -sin(heading), cos(heading)
    back = _moved((bike.back_x_m, bike.back_y_m), ahead, speed_mps * step_s)
    front_x, front_y = _moved(back, ahead, WHEELBASE_M)
    return Bike(
        steer, steer_rate, tilt, tilt_rate, pulls[0], front_x, front_y, back[0], back[1], heading
    )


def wrapped(angle_rad: float) -> float:
    """Into [-π, π), from within one turn of it. It is exact, and needs no division."""
    return angle_rad - 2 * pi * (int(angle_rad >= pi) - int(angle_rad < -pi))


def _resistance_nm(row: int, angles: Pair, rates: Pair, speed_mps: float) -> float:
    stiff_nm = GRAVITY_MPS2 * _dot(K0[row], angles) + speed_mps**2 * _dot(K2[row], angles)
    return stiff_nm + speed_mps * _dot(C1[row], rates)


def _dot(a: Pair, b: Pair) -> float:
    return a[0] * b[0] + a[1] * b[1]


def _moved(start: Pair, rate: Pair, amount: float) -> Pair:
    return start[0] + rate[0] * amount, start[1] + rate[1] * amount

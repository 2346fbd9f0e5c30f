"""What a step of flight costs: a sum of squares, each in units of what is just tolerable."""

from typing import NamedTuple

from flightctl.control.guidance import Offsets
from flightctl.control.setpoint import Setpoint
from flightctl.maths import Rotation, dot, sqrt, subtract
from flightctl.paths.geometry import TURN_M
from flightctl.state import State, Sticks

DISCOUNT = 0.9995
POSITION_M, VELOCITY_MPS, HEADING_RAD = 0.05, 0.3, 0.03
STICK, STICK_CHANGE = 0.5, 0.045  # Of a stick with the usual power.
PROGRESS_PER_M = 200.0
SETTLING = 0.003  # How much a step counts while the aircraft recovers from its start.
# Beyond these a recovery is violent, and a slightly larger upset would be lost.
EASY_TILT, EASY_RATE_RADPS, EASY_STICK = 0.45, 1.5, 0.85

CRASH = 50_000.0
LOST_M = 8.0
LOST_COST = (LOST_M / POSITION_M) ** 2  # For each step after a crash, so that none is an escape.


class Reward(NamedTuple):
    power: Sticks  # Of each stick, beside an ordinary helicopter's.
    lag_weight: float  # 0 measures from the projection alone, and 1 from the setpoint.


def tracking_cost(reward: Reward, offsets: Offsets, state: State, setpoint: Setpoint) -> float:
    speed = subtract(setpoint.velocity_ned_mps, state.velocity_ned_mps)
    off_path, off_heading, off_setpoint, _, _ = offsets
    lag = reward.lag_weight * max(off_setpoint - off_path - TURN_M * TURN_M * off_heading, 0.0)
    pose = (off_path + lag) * POSITION_M**-2 + off_heading * HEADING_RAD**-2
    return pose + dot(speed, speed) * VELOCITY_MPS**-2


def shaping(before_m: float, after_m: float) -> float:
    """From a potential that rises along the path, so that standing still on it does not pay."""
    return PROGRESS_PER_M * (DISCOUNT * after_m - before_m)


def stick_distance(a: Sticks, b: Sticks, power: Sticks) -> float:
    """Squared, with each stick weighed by how much it does."""
    cyclic = (a[0] - b[0]) * power[0], (a[1] - b[1]) * power[1]
    collective, tail = (a[2] - b[2]) * power[2], (a[3] - b[3]) * power[3]
    return cyclic[0] * cyclic[0] + cyclic[1] * cyclic[1] + collective * collective + tail * tail


def control_cost(offset: float, change: float) -> float:
    return offset * STICK**-2 + change * STICK_CHANGE**-2


def strain_cost(state: State, rotation: Rotation, wanted: Sticks) -> float:
    """A soft wall before the crash, which keeps the search away from the edge of the cliff."""
    p, q, _ = state.rates_body_radps
    tilt = max(sqrt(max(1.0 - rotation[2][2] * rotation[2][2], 0.0)) - EASY_TILT, 0.0) / 0.05
    rate = max(sqrt(p * p + q * q) - EASY_RATE_RADPS, 0.0) / 0.3
    cyclic = max(abs(wanted[0]), abs(wanted[1]))
    stick = max(max(cyclic, max(abs(wanted[2]), abs(wanted[3]))) - EASY_STICK, 0.0) / 0.15
    return tilt * tilt + rate * rate + stick * stick

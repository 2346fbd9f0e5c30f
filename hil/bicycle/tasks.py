"""What a rider is asked to do, and what one step of it earns."""

from math import atan2, radians, sqrt
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from flightctl.defaults import HEADING_WEIGHT
from hil.bicycle.randlov import SPEED_MPS, Bike
from hil.bicycle.randlov import step as randlov_step
from hil.bicycle.whipple import step as whipple_step
from hil.bicycle.whipple import wrapped

TORQUE_NM, SHIFT_M = 2.0, 0.02  # The most that a rider can do.
LONGEST_S, STRAY_M, FALL_RAD = 1000.0, 1000.0, radians(30)
BALANCE, GOTO, SHAPED, KILOMETRE = range(4)
UPRIGHT, FELL, STRAYED, ARRIVED = range(4)
ENDINGS = "upright", "fell", "strayed", "arrived"
AT_START = Bike()

Metres = Annotated[float, Meta(ge=-2000, le=2000)]
Weight = Annotated[float, Meta(ge=0, le=1000)]


class Rules(NamedTuple):
    task: int
    step_s: float
    noise_m: float  # Of the rider's shift, either way.
    fall_rad: float = FALL_RAD
    radius_m: float = 5.0
    goal_m: tuple[float, float] = 0.0, 0.0
    whipple_mps: float = 0.0  # Zero for Randløv and Alstrøm's bicycle.
    heading_weight: float = 0.0
    cross_weight: float = 0.0

    @property
    def speed_mps(self) -> float:
        return self.whipple_mps or SPEED_MPS


RULES = {
    "balance": Rules(BALANCE, 0.01, 0.02),
    "goto": Rules(GOTO, 0.02, 0.005, goal_m=(10.0, 50.0)),
    "shaped": Rules(SHAPED, 0.02, 0.005, goal_m=(20.0, 50.0)),
    "kilometre": Rules(KILOMETRE, 0.01, 0.02, radians(12), 10.0, (1000.0, 0.0)),
}


class Course(Struct, frozen=True):
    """The part of the rules that a user chooses, and that files hold."""

    task: Literal["balance", "goto", "shaped", "kilometre"]
    goal_m: tuple[Metres, Metres] | None = None
    whipple_mps: Annotated[float, Meta(ge=0, le=15)] = 0.0
    heading_weight: Weight = HEADING_WEIGHT
    cross_weight: Weight = 0.0

    @property
    def rules(self) -> Rules:
        rules = RULES[self.task]
        return rules._replace(
            goal_m=self.goal_m or rules.goal_m,
            whipple_mps=self.whipple_mps,
            heading_weight=self.heading_weight,
            cross_weight=self.cross_weight,
        )


class Moment(NamedTuple):
    bike: Bike
    off_goal_rad: float  # How far left of the goal the bicycle points.
    to_goal_m: float
    reward: float
    ending: int


def standing(rules: Rules, bike: Bike) -> Moment:
    """Where a bicycle stands to the goal, before any judgement."""
    if rules.task == BALANCE:
        return Moment(bike, 0.0, 0.0, 0.0, UPRIGHT)
    x_m, y_m = rules.goal_m
    off_rad = wrapped(bike.heading_rad - atan2(bike.back_x_m - x_m, y_m - bike.back_y_m))
    to_m = sqrt((bike.front_x_m - x_m) ** 2 + (bike.front_y_m - y_m) ** 2)
    return Moment(bike, off_rad, to_m, 0.0, UPRIGHT)


def start(rules: Rules) -> Moment:
    return standing(rules, AT_START)


def advance(rules: Rules, last: Moment, torque_nm: float, shift_m: float, chance: float) -> Moment:
    """`chance` is uniform from 0 to 1."""
    shift_m += rules.noise_m * (2 * chance - 1)
    if rules.whipple_mps:
        bike = whipple_step(last.bike, torque_nm, shift_m, rules.step_s, rules.whipple_mps)
    else:
        bike = randlov_step(last.bike, torque_nm, shift_m, rules.step_s)
    _, off_rad, to_m, reward, ending = standing(rules, bike)

    if abs(bike.tilt_rad) > rules.fall_rad:
        ending = FELL
    elif rules.task != BALANCE and to_m < rules.radius_m:
        ending = ARRIVED
    elif rules.task != KILOMETRE and to_m > STRAY_M:
        ending = STRAYED

    if rules.task == KILOMETRE:
        reward = last.to_goal_m - to_m
    elif rules.task == SHAPED:
        heading = _shaping(last.off_goal_rad, off_rad, radians(90))
        reward = _shaping(last.bike.tilt_rad, bike.tilt_rad, FALL_RAD)
        reward += rules.heading_weight * heading - rules.cross_weight * bike.tilt_rad * off_rad
    elif ending != UPRIGHT:
        reward = 0.01 if ending == ARRIVED else -1.0
    elif rules.task == GOTO:
        reward = 0.0004 * (4 - off_rad**2)
    return Moment(bike, off_rad, to_m, reward, ending)


def _shaping(before_rad: float, after_rad: float, limit_rad: float) -> float:
    """The published reward for a smaller angle, with the staircase of the authors' program."""
    gain_rad = abs(before_rad) - abs(after_rad)
    stair = (5.0, 1.0, -5.0, -15.0)[min(int(3 * abs(after_rad) / limit_rad), 3)]
    return gain_rad * (5000 if gain_rad > 0 else 3000) + stair

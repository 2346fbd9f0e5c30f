"""The paths on which a policy is trained and proved."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from flightctl.model.dynamics import Dynamics
from flightctl.paths.maneuver import FIGURES, Demands, Maneuver, choose
from flightctl.paths.plan import Plan
from flightctl.state import GRAVITY_MPS2, RATE_HZ, STEP_S
from hil.aircraft.feel import Feel
from hil.simulator.blocks import Singles

FAST_MPS, LARGE = 5.0, 4.0
BEYOND_DATA_MPS = 2.0
# Of full stick, what a course may take. The rest is for gusts, and for a weaker aircraft.
CYCLIC_SHARE, TAIL_SHARE = 0.55, 0.8


class Course(NamedTuple):
    name: str
    size: float
    rows: Singles  # Its paths, end to end.
    spans: list[tuple[int, int]]  # Each one's first and last row.
    demands: Demands


def course_of(name: str, size: float, plans: Sequence[Plan]) -> Course:
    maneuvers = [Maneuver(plan) for plan in plans]
    ends = np.cumsum([len(maneuver.rows) for maneuver in maneuvers]).tolist()
    spans = [(first, end - 1) for first, end in zip([0, *ends], ends, strict=False)]
    each = (msgspec.structs.astuple(maneuver.demands) for maneuver in maneuvers)
    rows = np.concatenate([np.array(maneuver.rows, np.float32) for maneuver in maneuvers])
    return Course(name, size, rows, spans, Demands(*map(max, zip(*each, strict=True))))


class Courses(NamedTuple):
    hover: Course
    usual: Course
    fast: Course
    large: Course
    slow: Course


@functools.cache
def courses() -> Courses:
    def figures(size: float = 1.0, speed_mps: float | None = None) -> list[Plan]:
        return [choose(name, size, speed_mps).plan for name in FIGURES]

    return Courses(
        course_of("hover", 1.0, [Plan()]),
        course_of("figures", 1.0, figures()),
        course_of("fast figures", 1.0, figures(speed_mps=FAST_MPS)),
        course_of("large figures", LARGE, figures(LARGE)),
        course_of("slow figures", 1.0, [plan.slowed(2.0) for plan in figures()]),
    )


def is_covered(course: Course, dynamics: Dynamics) -> bool:
    """Whether the pilot flew nearly as fast. Beyond that a model proves nothing."""
    u, v, w = (max(map(abs, dynamics.flown[name])) for name in ("u_mps", "v_mps", "w_mps"))
    demands = course.demands
    return max(demands.speed_mps - min(u, v), demands.climb_mps - w) <= BEYOND_DATA_MPS


def for_training(dynamics: Dynamics, feel: Feel) -> list[Course]:
    """The briskest courses that the aircraft has the power for."""
    rates = np.abs(feel.to_sticks[RATE_HZ + 1] - feel.to_sticks[RATE_HZ]).max(axis=1) / STEP_S

    def suits(course: Course) -> bool:
        tilts = course.demands.jerk_mps3 / GRAVITY_MPS2 <= CYCLIC_SHARE * rates[:2].min()
        turns = math.radians(course.demands.turn_degps) <= TAIL_SHARE * rates[3]
        return bool(tilts and turns) and is_covered(course, dynamics)

    _, usual, fast, large, slow = courses()
    if suits(usual):
        return [usual, fast] if suits(fast) else [usual]
    return [large if suits(large) else slow]

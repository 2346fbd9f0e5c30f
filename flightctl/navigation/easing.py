"""Corrections come five times a second. Spread over a few samples, they do not shake the sticks."""

import math
from typing import NamedTuple

from flightctl.flatten import flatten
from flightctl.maths import Vector, add, scale, shorten, subtract, turn
from flightctl.navigation.inertial import ZERO, Motion, angle_between
from flightctl.state import State

EASING_S, FASTEST_MPS = 0.05, 0.5
# A larger correction enters at once, so that the flight core sees a jump and moves its setpoint.
JUMP_M, JUMP_RAD = 0.7, 0.3


class Held(NamedTuple):
    """What is still to be let in."""

    position_ned_m: Vector = ZERO
    velocity_ned_mps: Vector = ZERO
    angle_body_rad: Vector = ZERO


class Easing:
    def __init__(self) -> None:
        self._held = Held()

    def hold(self, before: Motion, after: Motion) -> None:
        away, faster, angle = self._held
        away = add(away, subtract(before.position_ned_m, after.position_ned_m))
        angle = add(angle, angle_between(after.attitude, before.attitude))
        self._held = Held(
            away if math.hypot(*away) < JUMP_M else ZERO,
            add(faster, subtract(before.velocity_ned_mps, after.velocity_ned_mps)),
            angle if math.hypot(*angle) < JUMP_RAD else ZERO,
        )

    def eased(self, state: State, step_s: float) -> State:
        state, self._held = _eased(state, self._held, step_s, math.exp(-step_s / EASING_S))
        return state


@flatten
def _eased(state: State, held: Held, step_s: float, keep: float) -> tuple[State, Held]:
    away, faster, angle = held
    away = subtract(away, shorten(scale(away, 1 - keep), FASTEST_MPS * step_s))
    faster, angle = scale(faster, keep), scale(angle, keep)
    position, attitude, velocity, rates = state
    eased = State(add(position, away), turn(attitude, angle), add(velocity, faster), rates)
    return eased, Held(away, faster, angle)

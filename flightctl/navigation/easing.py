"""Corrections come five times a second. Spread over a few samples, they do not shake the sticks."""

import math

from flightctl.maths import add, scale, shorten, subtract, turn
from flightctl.navigation.inertial import ZERO, Motion, angle_between
from flightctl.state import State

EASING_S, FASTEST_MPS = 0.05, 0.5
# A larger correction enters at once, so that the flight core sees a jump and moves its setpoint.
JUMP_M, JUMP_RAD = 0.7, 0.3


class Easing:
    """Holds what is still to be let in."""

    def __init__(self) -> None:
        self._position_ned_m = self._velocity_ned_mps = self._angle_body_rad = ZERO

    def hold(self, before: Motion, after: Motion) -> None:
        away = add(self._position_ned_m, subtract(before.position_ned_m, after.position_ned_m))
        faster = subtract(before.velocity_ned_mps, after.velocity_ned_mps)
        angle = add(self._angle_body_rad, angle_between(after.attitude, before.attitude))
        self._position_ned_m = away if math.hypot(*away) < JUMP_M else ZERO
        self._velocity_ned_mps = add(self._velocity_ned_mps, faster)
        self._angle_body_rad = angle if math.hypot(*angle) < JUMP_RAD else ZERO

    def eased(self, state: State, step_s: float) -> State:
        keep = math.exp(-step_s / EASING_S)
        entering = shorten(scale(self._position_ned_m, 1 - keep), FASTEST_MPS * step_s)
        self._position_ned_m = subtract(self._position_ned_m, entering)
        self._velocity_ned_mps = scale(self._velocity_ned_mps, keep)
        self._angle_body_rad = scale(self._angle_body_rad, keep)
        return State(
            add(state.position_ned_m, self._position_ned_m),
            turn(state.attitude, self._angle_body_rad),
            add(state.velocity_ned_mps, self._velocity_ned_mps),
            state.rates_body_radps,
        )

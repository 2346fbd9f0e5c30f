"""A stream of stamped states: how fast, how late and how smooth it is."""

import math
from collections import deque
from typing import NamedTuple

from flightctl.flatten import flatten
from flightctl.maths import Vector, add, dot, scale, subtract, turn
from flightctl.state import STEP_MS, State, angles_of, wrap_rad

SHORTEST_STEP_MS = 15  # A faster stream is thinned out to the policy's rate.
LONGEST_STEP_MS = 160  # Beyond it, one state says little about the next.
REORDERED_MS = 500  # A stamp that goes back further is a reboot.
LEAP_S = 600.0  # So is one that leaps this far ahead, as it seems to after 25 days of uptime.
RATE_WINDOW = 40
DRIFT = 0.001  # How much slower than ours the sender's clock may run.
RESET_M, RESET_RAD = 0.3, 0.1
BREAK_MPS, BREAK_RAD = 2.5, 0.25


class Reset(NamedTuple):
    """How an estimator moved its pose, while the aircraft did not."""

    shift_ned_m: Vector
    turn_rad: float


class StateStream:
    def __init__(self) -> None:
        self._times_ms = deque([0], RATE_WINDOW + 1)  # Of the last arrivals, with no long gaps.
        self.stamp_ms = self._followed_count = 0

        self.reset_count = 0  # Set it before `take`, where the estimator announces its resets.
        self.state: State | None = None
        self.step_ms = 0  # From the state before, by the sender's stamps.
        self.steps = 1  # Of the policy's, between this arrival's state and the last one's.
        self.rate_hz = 0.0  # Of the states that can be acted on: a backlog counts as one.
        self.lag_s = 0.0  # Of the newest state's arrival, behind the promptest so far.
        self.at_s = self.invalid_at_s = self.repeated_at_s = -math.inf
        self.begin()

    def begin(self) -> None:
        """Start on a new arrival of frames. What is set here describes that arrival alone."""
        self.fresh = self.broke = self.rebooted = False
        self.resets: list[Reset] = []

    def take(self, stamp_ms: int, state: State | None, now_s: float) -> None:
        """`state` is None if it was not finite."""
        step_ms = elapsed_ms(self.stamp_ms, stamp_ms)
        if state is None:
            self.invalid_at_s = now_s
            return
        if self.state and -REORDERED_MS < step_ms < SHORTEST_STEP_MS:
            self.repeated_at_s = now_s if step_ms <= 0 else self.repeated_at_s
            return
        if self.state:
            self._follow(self.state, state, step_ms, now_s)
        self._followed_count = self.reset_count
        self.state, self.stamp_ms, self.at_s, self.fresh = state, stamp_ms, now_s, True

    def _follow(self, before: State, after: State, step_ms: int, now_s: float) -> None:
        waited_s, step_s = now_s - self.at_s, step_ms / 1000
        if not 0.0 < step_s < waited_s + LEAP_S:
            self.rebooted, self.lag_s = True, 0.0
            return
        self.step_ms = step_ms
        lag_s = self.lag_s + waited_s * (1.0 - DRIFT) - step_s
        self.lag_s = lag_s if lag_s > 0.0 else 0.0
        self._count(step_ms)
        announced = self.reset_count != self._followed_count
        if step_ms <= LONGEST_STEP_MS and (announced or _nearness(before, after, step_s) >= 1.0):
            self._compare(before, after, step_s, announced)

    def _count(self, step_ms: int) -> None:
        times_ms = self._times_ms
        if self.fresh and len(times_ms) > 1:
            step_ms += times_ms.pop() - times_ms[-1]
        step_ms = step_ms if step_ms < LONGEST_STEP_MS else LONGEST_STEP_MS
        times_ms.append(times_ms[-1] + step_ms)
        self.steps = round(step_ms / STEP_MS) or 1
        if len(times_ms) > RATE_WINDOW // 2:
            self.rate_hz = 1000 * (len(times_ms) - 1) / (times_ms[-1] - times_ms[0])

    def _compare(self, before: State, after: State, step_s: float, announced: bool) -> None:
        """Find where the pose moved otherwise than its own rates say."""
        moved = scale(add(before.velocity_ned_mps, after.velocity_ned_mps), step_s / 2)
        shift = subtract(subtract(after.position_ned_m, before.position_ned_m), moved)
        turned = scale(add(before.rates_body_radps, after.rates_body_radps), step_s / 2)
        expected = angles_of(turn(before.attitude, turned))
        roll, pitch, turn_rad = map(wrap_rad, subtract(angles_of(after.attitude), expected))
        self.broke |= math.hypot(roll, pitch) > BREAK_RAD
        self.broke |= math.dist(before.velocity_ned_mps, after.velocity_ned_mps) > BREAK_MPS
        if announced or math.hypot(*shift) > RESET_M or abs(turn_rad) > RESET_RAD:
            self.resets.append(Reset(shift, turn_rad))


@flatten
def _nearness(before: State, after: State, step_s: float) -> float:
    """Under 1, as in nearly every step, the state has moved too little to be worth comparing."""
    (was_m, was, was_mps, _), (now_m, now, now_mps, now_radps) = before, after
    moved, gained = subtract(now_m, was_m), subtract(now_mps, was_mps)
    turned2 = sum(4.0 * (a - b) * (a - b) for a, b in zip(was, now, strict=True))
    # The square of a sum is at most twice the sum of the squares.
    shift2 = 2.0 * (dot(moved, moved) + step_s * step_s * dot(now_mps, now_mps))
    turn2 = 2.0 * (turned2 + step_s * step_s * dot(now_radps, now_radps))
    pose = max(shift2 * RESET_M**-2, turn2 * RESET_RAD**-2)
    return max(pose, dot(gained, gained) * BREAK_MPS**-2)


def elapsed_ms(earlier_ms: int, later_ms: int) -> int:
    """Right across the stamps' wrap, and negative after a reboot."""
    step_ms = later_ms - earlier_ms  # Large integers are slow, and seldom needed.
    return step_ms if -(2**29) < step_ms < 2**29 else (step_ms + 2**31) % 2**32 - 2**31

"""A scripted pilot, who flies identification logs and holds the aircraft when no policy does.

It shares nothing with the policy. Like a person it reacts late, and its hands are not quite steady.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from flightctl.maths import Vector, clamp, shorten, subtract
from flightctl.state import (
    GRAVITY_MPS2,
    RATE_HZ,
    STEP_S,
    State,
    Sticks,
    angles_of,
    as_sticks,
    wrap_rad,
)
from hil.aircraft.feel import Feel
from hil.aircraft.noise import endless

REACTION_S = 0.1
LOOK_AHEAD_S = 0.7  # The pilot moves a stick far enough to undo an error in this time.
POSITION_RADPS = 0.55
DAMPING = 0.8
HEIGHT_SHARE = 0.3  # Of its error, undone within the time ahead.
HABIT_PER_S = 0.15
MOST_ERROR_M, MOST_HABIT_M, MOST_TILT_RAD, MOST_WIGGLE = 5.0, 8.0, 0.4, 0.45
TREMOR, TREMOR_S = 0.004, 0.2


class Aim(NamedTuple):
    """Where the pilot wants to be, and a deliberate wiggle on top of getting there."""

    position_ned_m: Vector
    heading_rad: float
    velocity_ned_mps: Vector = (0.0, 0.0, 0.0)
    turn_radps: float = 0.0
    wiggle: Sticks = (0.0, 0.0, 0.0, 0.0)  # Each in units of the axis's rate: rad/s or m/s.


class Pilot:
    def __init__(self, feel: Feel, trim: Sticks, state: State, random: np.random.Generator) -> None:
        ahead = round(LOOK_AHEAD_S * RATE_HZ)
        self._mixer = np.linalg.pinv(feel.to_sticks[ahead])
        self._own_stick = np.diag(self._mixer) * LOOK_AHEAD_S
        self._coast_s = np.maximum(feel.to_rate[ahead], 0.0).tolist()
        self._kept = feel.to_tilt[ahead].tolist()
        self._trim = np.array(trim)
        self._level = angles_of(state.attitude)
        self._seen = deque([state], maxlen=round(REACTION_S * RATE_HZ) + 1)
        self._habit_ned_m = [0.0, 0.0, 0.0]  # The offset that the pilot has learned to hold.
        self._tremor = endless(random, np.full(4, TREMOR), TREMOR_S)

    def watch(self, state: State) -> None:
        self._seen.append(state)

    def sticks(self, state: State, aim: Aim) -> Sticks:
        self.watch(state)
        seen = self._seen[0]
        error = shorten(subtract(aim.position_ned_m, seen.position_ned_m), MOST_ERROR_M)
        lag = subtract(aim.velocity_ned_mps, seen.velocity_ned_mps)
        for axis, habit in enumerate(self._habit_ned_m):
            self._habit_ned_m[axis] = clamp(
                habit + HABIT_PER_S * STEP_S * error[axis], MOST_HABIT_M
            )
        pull = [e + habit for e, habit in zip(error, self._habit_ned_m, strict=True)]
        spring, damper = POSITION_RADPS**2, 2 * DAMPING * POSITION_RADPS
        north, east = (spring * pull[i] + damper * lag[i] for i in (0, 1))
        roll, pitch, yaw = angles_of(seen.attitude)
        cos, sin = math.cos(yaw) / GRAVITY_MPS2, math.sin(yaw) / GRAVITY_MPS2
        p, q, r = seen.rates_body_radps
        coast, kept = self._coast_s, self._kept
        wanted = (
            clamp(east * cos - north * sin, MOST_TILT_RAD)
            - kept[0] * (roll - self._level[0])
            - coast[0] * p,
            clamp(north * cos + east * sin, MOST_TILT_RAD)
            + kept[1] * (pitch - self._level[1])
            + coast[1] * q,
            HEIGHT_SHARE * pull[2] + coast[2] * lag[2],
            wrap_rad(aim.heading_rad - yaw) + LOOK_AHEAD_S * aim.turn_radps - coast[3] * r,
        )
        wiggle = np.clip(self._own_stick * aim.wiggle, -MOST_WIGGLE, MOST_WIGGLE)
        sticks = self._trim + self._mixer.dot(wanted) + wiggle + next(self._tremor)
        return as_sticks(sticks.clip(-1.0, 1.0).tolist())

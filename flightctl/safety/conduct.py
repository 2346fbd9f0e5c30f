"""Conditions of an engagement: whether our commands arrive, and whether they work."""

import math
from collections import deque

from flightctl.control.setpoint import Setpoint, heading_error_rad, heading_of, to_level
from flightctl.flatten import flatten
from flightctl.link.pulses import Pulses
from flightctl.maths import Vector, dot, rotation_of, scale, sqrt, subtract
from flightctl.safety.events import Event
from flightctl.safety.monitors import STATE_LIFE_S
from flightctl.settings import Limits
from flightctl.state import GRAVITY_MPS2, STEP_S, State

FIRST_ECHO_S = 0.8  # The autopilot debounces the switch, and ignores our first commands.
ECHO_LIFE_S = 0.3
ECHO_STEPS = 20  # An echo that is older than this is no answer.
LEAST_SPARE_STEPS = 4  # Training and qualification together allow for as much.
BRAKING_MPS2, BRAKING_S = 2.0, 10.0
SWING_RAD, SWING_S, MOST_SWINGS = 0.15, 1.5, 3
GROWTH = 1.3  # A swing that is this much wider than those before it counts twice.
VIOLENT_RAD = 0.35  # So does the second in a row that is this wide.
MOVING = 0.2  # In m/s or rad/s.


class Echo:
    """Whether the sticks that the autopilot reports are ours, and how old.

    Their age is the whole loop's delay, of which stamps show only what was added since the start.
    """

    def __init__(self, spare_delay_s: float, now_s: float) -> None:
        self._sent: deque[Pulses] = deque(maxlen=ECHO_STEPS)
        self._oldest_steps = max(round(spare_delay_s / STEP_S), LEAST_SPARE_STEPS)
        self._deadline_s = now_s + FIRST_ECHO_S
        self.sent = self._sent.appendleft
        self._last_us: Pulses = ()
        self.heard = self._late = False

    def conditions(self, sticks_us: Pulses, sticks_at_s: float) -> list[Event]:
        """Judged by the time of the last report, so that a silent downlink is not blamed on it."""
        if sticks_us in self._sent:
            late = self._sent.index(sticks_us) > self._oldest_steps
            if not late or sticks_us != self._last_us:  # An old one that stays is no answer.
                self.heard, self._late, self._deadline_s = True, late, sticks_at_s + ECHO_LIFE_S
        self._last_us = sticks_us
        if sticks_at_s > self._deadline_s:
            return [Event.IGNORED]
        return [Event.ECHO_LATE] if self._late else []


class Swing:
    """Counts the wide swings of one tilt that follow each other closely."""

    def __init__(self, tilt_rad: float) -> None:
        self._mean_rad, self._side, self._turned_s, self._count = tilt_rad, 0.0, -math.inf, 0
        self._widest_rad = self._earlier_rad = 0.0

    def is_lasting(self, tilt_rad: float, now_s: float) -> bool:
        away_rad = tilt_rad - self._mean_rad
        self._mean_rad += away_rad * STEP_S / SWING_S
        if abs(away_rad) > SWING_RAD and away_rad * self._side <= 0:
            if now_s - self._turned_s >= SWING_S:
                self._count, self._widest_rad = 0, 0.0
            self._count, self._earlier_rad = self._count + 1, self._widest_rad
            self._side, self._turned_s = away_rad, now_s
        if now_s - self._turned_s < SWING_S:
            self._widest_rad = max(self._widest_rad, abs(away_rad))
        if self._count < MOST_SWINGS:
            return False
        growing = self._widest_rad > GROWTH * self._earlier_rad
        violent = min(self._earlier_rad, away_rad * math.copysign(1, self._side)) > VIOLENT_RAD
        return self._count > MOST_SWINGS or growing or violent


class Conduct:
    """Watches the aircraft follow its setpoint, in the path's own axes."""

    def __init__(self, limits: Limits, start: State, now_s: float) -> None:
        self._limits, self._braked_s, self._last = limits, now_s + BRAKING_S, start
        speed_mps = math.hypot(*start.velocity_ned_mps)
        self._braking_m = speed_mps + speed_mps**2 / (2 * BRAKING_MPS2)
        self._turn_limit = 2 * math.sin(math.radians(limits.heading_error_deg) / 2)
        self._moved_s = self._turned_s = now_s + STATE_LIFE_S  # Our first commands take a while.
        self._pitch, self._roll = map(Swing, rotation_of(start.attitude)[2][:2])
        self.error_m = 0.0

    def conditions(self, state: State, setpoint: Setpoint, now_s: float) -> list[Event]:
        self.error_m, astray, pitch, roll = _errors(state, setpoint)
        room_m = self._limits.error_m + (self._braking_m if now_s < self._braked_s else 0.0)
        found = [] if self.error_m < room_m and astray < self._turn_limit else [Event.POSE_LOST]
        if self._pitch.is_lasting(pitch, now_s) or self._roll.is_lasting(roll, now_s):
            found.append(Event.SWINGING)
        if self._is_frozen(state, now_s):
            found.append(Event.STATE_FROZEN)
        return found

    def _is_frozen(self, state: State, now_s: float) -> bool:
        """Under new stamps, half of the state stands still, or a pose does despite its rates."""
        (was_m, was, was_mps, was_radps), self._last = self._last, state
        now_m, now, now_mps, now_radps = state
        if now_s > self._moved_s and (now_m != was_m or _creeps(was_mps, now_mps)):
            self._moved_s = now_s
        if now_s > self._turned_s and (now != was or _creeps(was_radps, now_radps)):
            self._turned_s = now_s
        return now_s - self._moved_s > STATE_LIFE_S or now_s - self._turned_s > STATE_LIFE_S


@flatten
def _errors(state: State, setpoint: Setpoint) -> tuple[float, float, float, float]:
    """Place, heading, pitch and roll. The path's own tilt is none, or a zigzag would be a swing."""
    away = subtract(state.position_ned_m, setpoint.position_ned_m)
    rotation = rotation_of(state.attitude)
    heading = heading_of(rotation)
    asked = scale(to_level(heading, setpoint.acceleration_ned_mps2), 1 / GRAVITY_MPS2)
    pitch, roll, _ = subtract(rotation[2], asked)
    return sqrt(dot(away, away)), abs(heading_error_rad(setpoint.heading, heading)), pitch, roll


def _creeps(was_rate: Vector, rate: Vector) -> bool:
    """Too slowly to show in every sample of the pose."""
    return was_rate != rate and math.hypot(*rate) < MOVING

"""The game's course of events, with no screen, keyboard or clock."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from flightctl.defaults import FASTEST_PACE, SLOWEST_PACE
from hil.bicycle.files import Agent, Ride
from hil.bicycle.riders import COLUMNS, STEP, act
from hil.bicycle.tasks import (
    ARRIVED,
    ENDINGS,
    LONGEST_S,
    SHIFT_M,
    TORQUE_NM,
    UPRIGHT,
    Course,
    advance,
    start,
)

LINGER_S = 1.5


@dataclass
class Play:
    course: Course
    agent: Agent | None  # None if the person rides.
    seed: int
    pace: float
    touring: bool = False  # Through the agent's checkpoints.
    keep: Callable[[Ride], None] | None = None  # Gets each ride that is the best so far.

    def __post_init__(self) -> None:
        self.rules, self.rides, self.longest_s, self.pushed_s = self.course.rules, 0, 0.0, 0.0
        self._best = False, 0.0
        self.phase: str  # Ready, riding, paused, or one of ENDINGS.
        self._begin(0 if self.touring or not self.agent else len(self.agent.checkpoints) - 1)

    @property
    def seconds(self) -> float:
        return len(self.track) * self.rules.step_s

    def tick(self, wall_s: float, steer: int, lean: int) -> None:
        """`steer` and `lean` are the keys held: 1 for left, -1 for right."""
        if self.phase in ENDINGS:
            self.over_s += wall_s
            if self.over_s > LINGER_S:
                self.restart(int(self.touring))
        elif self.phase == "riding":
            self._owed_s += wall_s * self.pace
            while self._owed_s >= self.rules.step_s and self.phase == "riding":
                self._owed_s -= self.rules.step_s
                self._step(TORQUE_NM * steer, SHIFT_M * lean)

    def set_off(self) -> None:
        if self.phase == "ready":
            self.phase = "riding"

    def pause(self) -> None:
        flipped = {"riding": "paused", "paused": "riding", "ready": "paused"}
        self.phase = flipped.get(self.phase, self.phase)

    def hurry(self, factor: float) -> None:
        self.pace = min(max(self.pace * factor, SLOWEST_PACE), FASTEST_PACE)

    def restart(self, checkpoints_on: int = 0) -> None:
        self.finish()
        last = len(self.agent.checkpoints) - 1 if self.agent else 0
        self._begin(min(max(self.checkpoint + checkpoints_on, 0), last))

    def finish(self) -> None:
        if not self.track or self.phase in ENDINGS:
            return
        self.phase, self.rides = ENDINGS[self.now.ending], self.rides + 1
        self.longest_s = max(self.longest_s, self.seconds)
        merit = (True, -self.seconds) if self.now.ending == ARRIVED else (False, self.seconds)
        if self.keep and merit > self._best:
            self._best = merit
            track = np.array(self.track, STEP)
            columns = {name: track[name].tolist() for name in COLUMNS}
            self.keep(Ride(course=self.course, seed=self._seed, ending=self.phase, columns=columns))

    def _begin(self, checkpoint: int) -> None:
        self.checkpoint, self._seed = checkpoint, (self.seed + self.rides) % 2**32
        self._weights = self.agent.weights(checkpoint) if self.agent else None
        self._chance = np.random.RandomState(self._seed).random  # As a compiled ride draws them.
        self.phase = "riding" if self.agent else "ready"
        self.now = start(self.rules)
        self.track: list[tuple[float, ...]] = []
        self.torque_nm = self.shift_m = self.push_nm = 0.0
        self.total = self.over_s = self._owed_s = 0.0

    def _step(self, torque_nm: float, shift_m: float) -> None:
        chance = self._chance()
        if self._weights is not None:
            self.push_nm = torque_nm
            self.pushed_s += self.rules.step_s * bool(torque_nm)
            torque_nm, shift_m = act(self._weights, self.rules, self.now, chance)
        self.torque_nm, self.shift_m = torque_nm, shift_m
        self.track.append((*self.now.bike, torque_nm, shift_m))
        self.now = advance(self.rules, self.now, torque_nm + self.push_nm, shift_m, self._chance())
        self.total += self.now.reward
        if self.now.ending != UPRIGHT or self.seconds >= LONGEST_S:
            self.finish()

"""A trial: the pilot flips the switch, and the bench measures what follows by the truth."""

from array import array
from typing import NamedTuple

import numpy as np

from flightctl.paths.plan import Plan
from flightctl.paths.timing import STEADY_S, runs_of
from flightctl.state import RATE_HZ, STEP_S, angles_of
from hil.aircraft.pilot import Aim
from hil.bench.score import SETTLE_S, Score, score
from hil.bench.world import World

LEAD_IN_STEPS = 3 * RATE_HZ
LEAD_OUT_STEPS = TAKEOVER_STEPS = RATE_HZ
HOVER_S = 60.0
PATIENCE = 1.2  # A figure gets this much more than its own time.
KEPT_STEPS = 3600 * RATE_HZ
HOVER = Plan()


class Result(NamedTuple):
    score: Score | None  # None if the flight ended before anything counted.
    held: bool  # Whether the runtime had the aircraft for as long as the switch was high.

    @property
    def error_m(self) -> float | None:
        return self.score.error_m if self.score else None


class Trial:
    """With `by_pilot`, no runtime is awaited and the pilot's own hover is measured."""

    def __init__(
        self, world: World, plan: Plan = HOVER, hover_s: float = HOVER_S, by_pilot: bool = False
    ) -> None:
        self._world, self._plan, self._by_pilot = world, plan, by_pilot
        figure_s = PATIENCE * (STEADY_S + sum(run.duration_s for run in runs_of(plan))) + STEADY_S
        self._high_steps = (figure_s if plan.leg else SETTLE_S + hover_s) / STEP_S
        self._step = -LEAD_IN_STEPS  # From the move of the switch.
        self._aim = Aim(world.aircraft.state.position_ned_m, 0.0)
        self._flown = array("d")
        self._held = True

    @property
    def over(self) -> bool:
        return self._step >= self._high_steps + LEAD_OUT_STEPS or self._world.crashed

    def result(self, size: float = 1.0) -> Result:
        poses, sticks = np.hsplit(np.array(self._flown).reshape(-1, 8), 2)
        held = self._held and self._step > TAKEOVER_STEPS and not self._world.crashed
        return Result(score(self._plan, poses, sticks, size), held)

    def step(self, received: bytes) -> bytes:
        world, state = self._world, self._world.aircraft.state
        heading_rad, high = angles_of(state.attitude)[2], 0 <= self._step < self._high_steps
        if self._step == 0 or world.autopilot.overridden:
            self._aim = Aim(state.position_ned_m, heading_rad)
        sent = b"".join(world.step(received, self._aim, high))
        if high:
            self._held &= world.autopilot.overridden or self._step < TAKEOVER_STEPS
            if self._step < KEPT_STEPS:
                self._flown.extend((*state.position_ned_m, heading_rad, *world.autopilot.sticks))
        self._step += self._by_pilot or world.autopilot.heard_ground_station
        return sent

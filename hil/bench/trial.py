"""A trial: the pilot flips the switch, the script runs, and the bench watches what follows."""

import copy
import math
from array import array
from typing import NamedTuple

import numpy as np

from flightctl.arrays import Array
from flightctl.link.framer import Frame, Framer, Packer
from flightctl.maths import add, scale
from flightctl.paths.plan import Plan
from flightctl.paths.timing import STEADY_S, runs_of
from flightctl.runtime.operator import choice
from flightctl.runtime.setup import MENU
from flightctl.safety.events import Event
from flightctl.state import RATE_HZ, STEP_S, angles_of
from hil.aircraft.base import ZERO
from hil.aircraft.pilot import Aim
from hil.bench.line import Arrivals, Line
from hil.bench.parameters import GROUND_STATION
from hil.bench.receiver import SWITCH
from hil.bench.score import SETTLE_S, Score, score
from hil.bench.script import Script, Timeline
from hil.bench.telemetry import SYSTEM
from hil.bench.truth import Truth
from hil.bench.witness import Witness
from hil.bench.world import World

LEAD_IN_STEPS = 3 * RATE_HZ
LEAD_OUT_STEPS = TAKEOVER_STEPS = RATE_HZ
HOVER_S = 60.0
PATIENCE = 1.2  # A figure gets this much more than its own time.
KEPT_STEPS = 3600 * RATE_HZ
OPERATOR = GROUND_STATION, 190
HOVER, UNEVENTFUL, STILL = Plan(), Script(), Aim(ZERO, 0.0)


class Result(NamedTuple):
    score: Score | None  # None if the flight ended before anything counted.
    held: bool  # Whether the runtime had the aircraft for as long as the switch was high.

    @property
    def error_m(self) -> float | None:
        return self.score.error_m if self.score else None


class Trial:
    """With `by_pilot`, no runtime is awaited and the pilot's own hover is measured."""

    def __init__(
        self,
        world: World,
        plan: Plan = HOVER,
        hover_s: float = HOVER_S,
        by_pilot: bool = False,
        script: Script = UNEVENTFUL,
    ) -> None:
        self.world, self._plan, self._script = world, plan, script
        figure_s = PATIENCE * (STEADY_S + sum(run.duration_s for run in runs_of(plan))) + STEADY_S
        self.high_s = script.seconds or (figure_s if plan.leg else SETTLE_S + hover_s)
        self._high_steps = self.high_s * RATE_HZ
        self.timeline, self.witness, self.truth = Timeline(script.at), Witness(), Truth()
        self.account = self.witness  # As it stood when the script ended.
        self.witness.heard = self.witness.ready = by_pilot
        self.steps = self.timeline.first_step - LEAD_IN_STEPS  # From the switch's move.
        self._hold_at = self.timeline.first_step - 1
        self._waited = -LEAD_IN_STEPS
        self._uplink, self._downlink = Line(world.random), Line(world.random)
        self._framer, self._operator = Framer(), Packer(*OPERATOR)
        self._aim = Aim(world.aircraft.state.position_ned_m, 0.0)
        self._flown = array("d")
        self._held, self._toured = True, -1
        self.heard: list[Frame] = []  # From the runtime, since the last step.
        self.relayed: list[bytes] = []  # For the runtime, from a ground station.
        self.errand = STILL  # The pilot adds its speeds and its wiggle to the script's.
        self.stall_s = 0.0  # What the script asks of the clock, before the next step.

    @property
    def over(self) -> bool:
        return self.steps >= self._high_steps + LEAD_OUT_STEPS or self.world.diverged

    @property
    def held(self) -> bool:
        return self._held and self.steps > TAKEOVER_STEPS and not self.world.diverged

    @property
    def flown(self) -> Array:
        """For each step from the move of the switch: the position, the heading and the sticks."""
        return np.array(self._flown).reshape(-1, 8)

    def result(self, size: float = 1.0) -> Result:
        return Result(score(self._plan, self.flown[:, :4], self.flown[:, 4:], size), self.held)

    def step(self, received: bytes) -> bytes:
        """For a caller that does not mind when, within a step, the bytes arrive."""
        self.hear(received)
        return b"".join(data for _, data in self.tick())

    def hear(self, received: bytes) -> None:
        """The witness listens before the line's faults do their work."""
        for frame in self._framer.feed(received):
            self.witness.hear(frame, self.steps * STEP_S)
            self.heard.append(frame)

    def choose(self, name: str) -> None:
        self.relayed.append(self._operator.pack(choice(SYSTEM, MENU.index(name))))

    def tick(self) -> Arrivals:
        """Fly one step, and return what reaches the runtime during it."""
        world, scripted = self.world, 0 <= self.steps < self._high_steps
        self._follow_script()
        conditions, state = world.conditions, world.aircraft.state
        written = [] if conditions.computer.port_lost else [one.data for one in self.heard]
        received = b"".join(data for _, data in self._uplink.carry(written, conditions.uplink))
        heading_rad = angles_of(state.attitude)[2]
        if self.steps == 0 or world.autopilot.overridden:
            self._aim = Aim(state.position_ned_m, heading_rad)
        else:
            self._move_aim()
        # On a tour the pilot answers a hand-back by lowering the switch, and tries again.
        willing = not self._script.tour or self.witness.ready or self.witness.engaged
        sent = world.step(received, self._aim, scripted and willing) + self.relayed
        self.heard, self.relayed = [], []
        self.witness.see_switch(world.autopilot.receiver.channels_us[SWITCH], self.steps * STEP_S)
        if scripted:
            self._held &= world.autopilot.overridden or self.steps < TAKEOVER_STEPS
            self.truth.see(state, heading_rad, world.autopilot, self.steps * STEP_S)
            if self.steps < KEPT_STEPS and not self._script.seconds:
                self._flown.extend((*state.position_ned_m, heading_rad, *world.autopilot.sticks))
        self._count_step()
        return self._downlink.carry(sent, conditions.downlink)

    def _follow_script(self) -> None:
        self.stall_s = 0.0
        for change in self.timeline.advance(self.steps):
            self.stall_s += change.stall_bench_s
            if change.choose:
                self.choose(change.choose)
        if self.timeline.conditions is not self.world.conditions:
            self.world.undergo(self.timeline.conditions)
        if (tour := self._script.tour) and self.witness.engaged:
            done = self.witness.told[Event.FIGURE_DONE]
            if done > self._toured:
                self.choose(tour[done % len(tour)])
            self._toured = done
        if self.account is self.witness and self.steps >= self._high_steps:
            self.account = copy.deepcopy(self.witness)

    def _move_aim(self) -> None:
        aim, hands, errand = self._aim, self.world.conditions.pilot, self.errand
        velocity = add(hands.velocity_ned_mps, errand.velocity_ned_mps)
        turn_radps = math.radians(hands.turn_degps) + errand.turn_radps
        position = add(aim.position_ned_m, scale(velocity, STEP_S))
        heading_rad = aim.heading_rad + turn_radps * STEP_S
        self._aim = Aim(position, heading_rad, velocity, turn_radps, errand.wiggle)

    def _count_step(self) -> None:
        """The script waits until the runtime is heard, and for a while until it is ready."""
        if self.witness.heard:
            self._waited += 1
            patient = self._waited < self._script.wait_s * RATE_HZ
            if self.steps != self._hold_at or self.witness.ready or not patient:
                self.steps += 1

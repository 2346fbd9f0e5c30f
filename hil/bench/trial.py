"""A hover trial: the pilot flips the switch, and the bench measures what follows by the truth."""

from dataclasses import dataclass

import numpy as np

from flightctl.arrays import Array
from flightctl.state import RATE_HZ, STEP_S, angles_of
from hil.aircraft.pilot import Aim
from hil.bench.world import World

LEAD_IN_STEPS = 3 * RATE_HZ
LEAD_OUT_STEPS = RATE_HZ
SETTLE_S, HOVER_S = 10.0, 60.0
KEPT_STEPS = 3600 * RATE_HZ


@dataclass(frozen=True)
class Result:
    errors_ned_m: Array  # From the point of engagement, at each step after the time to settle.
    held: bool  # Whether the runtime had the aircraft at every one of those steps.

    @property
    def rms_m(self) -> float | None:
        squares = (self.errors_ned_m**2).sum(axis=1)
        return float(np.sqrt(squares.mean())) if len(squares) else None


class Trial:
    """With `by_pilot`, no runtime is awaited and the pilot's own hover is measured."""

    def __init__(self, world: World, hover_s: float = HOVER_S, by_pilot: bool = False) -> None:
        self._world, self._by_pilot = world, by_pilot
        self._high_steps = (SETTLE_S + hover_s) / STEP_S
        self._step = -LEAD_IN_STEPS  # From the move of the switch.
        self._aim = Aim(world.aircraft.state.position_ned_m, 0.0)
        self._positions: list[tuple[float, float, float]] = []
        self._held = True

    @property
    def over(self) -> bool:
        return self._step >= self._high_steps + LEAD_OUT_STEPS or self._world.crashed

    @property
    def result(self) -> Result:
        errors = np.reshape(self._positions, (-1, 3)) - self._aim.position_ned_m
        return Result(errors, self._held and bool(self._positions) and not self._world.crashed)

    def step(self, received: bytes) -> bytes:
        world, state = self._world, self._world.aircraft.state
        if self._step == 0:
            self._aim = Aim(state.position_ned_m, angles_of(state.attitude)[2])
        high = 0 <= self._step < self._high_steps
        sent = b"".join(world.step(received, self._aim, high))
        if high and self._step >= SETTLE_S * RATE_HZ:
            self._held &= world.autopilot.overridden
            if len(self._positions) < KEPT_STEPS:
                self._positions.append(state.position_ned_m)
        self._step += self._by_pilot or world.autopilot.heard_ground_station
        return sent

"""What really became of the aircraft, in a few numbers that do not grow with the flight."""

import math

from flightctl.link.ardupilot import Mode
from flightctl.maths import Vector
from flightctl.state import State, wrap_rad
from hil.bench.autopilot import Autopilot


class Truth:
    """From the move of the switch to the end of the script."""

    def __init__(self) -> None:
        self._start_ned_m: Vector | None = None
        self._heading_rad = 0.0
        # The most, while the runtime flew it.
        self.moved_m = self.speed_mps = self.turn_radps = 0.0
        self.turned_rad = 0.0  # In all, while the runtime flew it.
        self.overridden_s = -math.inf  # When an override was last in force.
        self.crashed = False  # On the ground, or on its back.
        self.mode: Mode | None = None

    def see(self, state: State, heading_rad: float, autopilot: Autopilot, time_s: float) -> None:
        position, (_, x, y, _), velocity, rates = state
        self._start_ned_m, self.mode = self._start_ned_m or position, autopilot.mode
        if autopilot.receiver.overrides:
            self.overridden_s = time_s
            self.moved_m = max(self.moved_m, math.dist(position, self._start_ned_m))
            self.speed_mps = max(self.speed_mps, math.hypot(*velocity))
            self.turn_radps = max(self.turn_radps, abs(rates[2]))
            self.turned_rad += wrap_rad(heading_rad - self._heading_rad)
        self._heading_rad = heading_rad
        if not (position[2] < 0 and x * x + y * y < 0.5):
            self.crashed = True

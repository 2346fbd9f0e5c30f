"""An aircraft that knows only flight at 50 Hz, given a rotor, the ground and finer time."""

import math
from collections.abc import Iterator, Sequence

from flightctl.maths import Vector, clamp, rotation_of, scale, subtract, to_body
from flightctl.model.predict import Accelerations, accelerations_between, advance
from flightctl.state import GRAVITY_MPS2, STEP_S, State, angles_of
from hil.aircraft.base import ZERO, Aircraft
from hil.physics.linkage import MOTOR, MOTOR_ON_US, Linkage

RUN_UP_S = 8.0  # ArduPilot waits 10 s by default.
SKID_M, SETTLE_S = 1e-6, 0.1  # Within this it touches the ground, and so soon it is level.
WRECK_MPS, WRECK_RADPS = 100.0, 30.0


class Body:
    """Takes the servos every 20 ms, as a log does, and holds that step's accelerations."""

    def __init__(self, aircraft: Aircraft, linkage: Linkage, winds: Iterator[Vector]) -> None:
        self._aircraft, self._linkage, self._winds = aircraft, linkage, winds
        self._start = self._end = State(ZERO, (1.0, 0.0, 0.0, 0.0), ZERO, ZERO)
        self._rotation = rotation_of(self._start.attitude)
        self._held: Accelerations = (0.0, 0.0, -GRAVITY_MPS2, 0.0, 0.0, 0.0)
        self._last_mps = ZERO
        self._rotor = self._stepped_s = 0.0
        self.time_s = self.hardest_landing_mps = 0.0

    @property
    def diverged(self) -> bool:
        _, _, velocity, rates = self._end
        return not (math.hypot(*velocity) < WRECK_MPS and math.hypot(*rates) < WRECK_RADPS)

    def run(self, servos_us: Sequence[int], step_s: float) -> tuple[State, Vector]:
        """The state after this long, and the mean specific force in its body axes."""
        self.time_s += step_s
        while self.time_s - self._stepped_s > STEP_S and not self.diverged:
            self._stepped_s += STEP_S
            self._start, self._rotation = self._end, rotation_of(self._end.attitude)
            self._held = self._accelerations(servos_us)
            self._end = advance(self._start, self._rotation, self._held, STEP_S)
        state = advance(self._start, self._rotation, self._held, self.time_s - self._stepped_s)
        north, east, down = scale(subtract(state.velocity_ned_mps, self._last_mps), 1 / step_s)
        self._last_mps = state.velocity_ned_mps
        return state, to_body(rotation_of(state.attitude), (north, east, down - GRAVITY_MPS2))

    def _accelerations(self, servos_us: Sequence[int]) -> Accelerations:
        aircraft, start, rotation = self._aircraft, self._start, self._rotation
        wanted = 1.0 if servos_us[MOTOR] > MOTOR_ON_US else 0.0
        self._rotor += clamp(wanted - self._rotor, STEP_S / RUN_UP_S)
        aircraft.state = start
        aircraft.step(self._linkage.sticks(servos_us), next(self._winds))
        full = accelerations_between(start, rotation, aircraft.state)
        flying = scale(full[:3], self._rotor**2) + scale(full[3:], self._rotor**2)
        sink_mps = advance(start, rotation, flying, STEP_S).velocity_ned_mps[2]
        if start.position_ned_m[2] < -SKID_M or not sink_mps >= 0:  # A NaN is left to be seen.
            return flying
        self.hardest_landing_mps = max(self.hardest_landing_mps, start.velocity_ned_mps[2])
        roll, pitch, _ = angles_of(start.attitude)
        settling = (-roll / SETTLE_S, -pitch / SETTLE_S, 0.0)
        resting = start._replace(velocity_ned_mps=ZERO, rates_body_radps=settling)
        return accelerations_between(start, rotation, resting)

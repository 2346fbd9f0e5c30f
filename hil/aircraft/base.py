"""What the bench asks of an aircraft."""

from typing import Literal, Protocol

from flightctl.maths import Vector
from flightctl.state import State, Sticks, attitude_of

Control = Literal["lateral", "longitudinal", "collective", "tail"]
START_NED_M = (0.0, 0.0, -15.0)
CALM = ZERO = (0.0, 0.0, 0.0)


class Aircraft(Protocol):
    """A helicopter that starts in a trimmed hover in calm air, facing north."""

    state: State  # The truth.
    trim: Sticks
    mode: str  # The flight mode in which the sticks do what this aircraft does.

    def step(self, sticks: Sticks, wind_ned_mps: Vector) -> None:
        """Fly on for 20 ms."""


def hovering(roll_rad: float, pitch_rad: float) -> State:
    return State(START_NED_M, attitude_of(roll_rad, pitch_rad, 0.0), ZERO, ZERO)

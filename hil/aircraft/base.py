"""What the bench asks of an aircraft."""

from typing import Protocol

from flightctl.maths import Vector
from flightctl.state import State, Sticks

START_NED_M = (0.0, 0.0, -15.0)
CALM = (0.0, 0.0, 0.0)


class Aircraft(Protocol):
    """A helicopter that starts in a trimmed hover in calm air, facing north."""

    state: State  # The truth.
    trim: Sticks
    mode: str  # The flight mode in which the sticks do what this aircraft does.

    def step(self, sticks: Sticks, wind_ned_mps: Vector) -> None:
        """Fly on for 20 ms."""

"""The `[navigation]` table of the settings file."""

from flightctl.maths import Vector
from flightctl.tables import Table


class Navigation(Table, frozen=True):
    antenna_body_m: Vector = (0.0, 0.0, 0.0)  # From the IMU.

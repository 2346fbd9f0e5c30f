"""A manoeuvre, laid out from the pose at engagement."""

import math

from flightctl.control.guidance import Track
from flightctl.control.setpoint import to_level
from flightctl.maths import Vector, add, scale, subtract
from flightctl.paths.maneuver import Maneuver
from flightctl.settings import Fence
from flightctl.state import State, angles_of


class Placement:
    def __init__(self, maneuver: Maneuver, start: State, position_lag_s: float = 0.0) -> None:
        self._maneuver, self._lag_s = maneuver, position_lag_s
        self._origin_ned_m = self._present_ned_m(start)
        heading_rad = angles_of(start.attitude)[2]
        axes_rad = heading_rad if maneuver.plan.forward == "nose" else 0.0
        self._axes = math.cos(axes_rad), math.sin(axes_rad)
        self._half_turn = math.cos(axes_rad / 2), math.sin(axes_rad / 2)
        nose = math.cos(heading_rad - axes_rad), math.sin(heading_rad - axes_rad)
        self.track = Track(maneuver.rows, 0.0, len(maneuver.rows) - 1.0, nose)

    def place(self, position_ned_m: Vector) -> Vector:
        return to_level(self._axes, subtract(position_ned_m, self._origin_ned_m))

    def seen(self, state: State) -> State:
        """In the path's own axes, in which the policy flies."""
        (w, x, y, z), (c, s) = state.attitude, self._half_turn
        return State(
            self.place(self._present_ned_m(state)),
            (c * w + s * z, c * x + s * y, c * y - s * x, c * z - s * w),
            to_level(self._axes, state.velocity_ned_mps),
            state.rates_body_radps,
        )

    def leaves(self, fence: Fence) -> bool:
        """A pilot may engage below the floor, but the path may then go no lower."""
        outline, height_m = self._maneuver.outline, -self._origin_ned_m[2]
        centre = self.place((0.0, 0.0, 0.0))[:2]
        farthest_m = max(math.dist(centre, place) for place in outline.places_m) + outline.margin_m
        too_low = outline.deepest_m > 0.01 and height_m - outline.deepest_m < fence.floor_m
        return (
            too_low or farthest_m > fence.radius_m or height_m + outline.highest_m > fence.ceiling_m
        )

    def _present_ned_m(self, state: State) -> Vector:
        """Where the aircraft is by now, since the estimate's position may trail its velocity."""
        north, east, _ = scale(state.velocity_ned_mps, self._lag_s)
        return add(state.position_ned_m, (north, east, 0.0))

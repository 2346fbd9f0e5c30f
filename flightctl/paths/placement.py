"""A manoeuvre, laid out from the pose at which it begins."""

import math

from flightctl.control.guidance import Track, row_at
from flightctl.control.setpoint import Heading, to_level, turned
from flightctl.flatten import flatten
from flightctl.maths import Vector, add, scale, subtract
from flightctl.paths.maneuver import Maneuver
from flightctl.settings import Fence
from flightctl.state import State, angles_of, attitude_of

STILL = (0.0, 0.0, 0.0)


class Placement:
    def __init__(self, maneuver: Maneuver, start: State, position_lag_s: float = 0.0) -> None:
        self.maneuver, self._lag_s = maneuver, position_lag_s
        self.origin_ned_m = _present_ned_m(start, position_lag_s)
        heading_rad = angles_of(start.attitude)[2]
        self.axes_rad = heading_rad if maneuver.plan.forward == "nose" else 0.0
        self._axes, self._half_turn = _heading(self.axes_rad), _heading(self.axes_rad / 2)
        nose = _heading(heading_rad - self.axes_rad)
        self.track = Track(maneuver.rows, 0.0, len(maneuver.rows) - 1.0, nose)

    def place(self, position_ned_m: Vector) -> Vector:
        return to_level(self._axes, subtract(position_ned_m, self.origin_ned_m))

    def position_ned_m(self, place_m: Vector) -> Vector:
        """The inverse of `place`."""
        return add(self.origin_ned_m, to_level(_heading(-self.axes_rad), place_m))

    def seen(self, state: State) -> State:
        """In the path's own axes, in which the policy flies."""
        return _seen(state, self._lag_s, self.origin_ned_m, self._axes, self._half_turn)

    def move(self, shift_ned_m: Vector, turn_rad: float) -> None:
        """Go with a reset of the estimator. A new heading does not turn its north, nor the path."""
        self.origin_ned_m = add(self.origin_ned_m, shift_ned_m)
        self.track = self.track._replace(nose=turned(self.track.nose, _heading(turn_rad)))

    def followed_by(self, maneuver: Maneuver) -> "Placement":
        """Another manoeuvre, from where this one ends."""
        end = row_at(self.track, self.track.last)
        heading_rad = self.axes_rad + math.atan2(end.heading[1], end.heading[0])
        pose = self.position_ned_m(end.position_m), attitude_of(0.0, 0.0, heading_rad)
        return Placement(maneuver, State(*pose, STILL, STILL), self._lag_s)

    def axes_to(self, other: "Placement") -> Heading:
        """How the other's axes lie in these."""
        return _heading(other.axes_rad - self.axes_rad)

    def leaves(self, fence: Fence, centre_ned_m: Vector = STILL) -> bool:
        outline, (forward, right, height_m) = self.maneuver.outline, self.place(centre_ned_m)
        farthest_m = max(math.dist((forward, right), place) for place in outline.places_m)
        return (
            farthest_m + outline.margin_m > fence.radius_m
            or height_m - outline.deepest_m < fence.floor_m
            or height_m + outline.highest_m > fence.ceiling_m
        )


def _present_ned_m(state: State, lag_s: float) -> Vector:
    """Where the aircraft is by now, since the estimate's position may trail its velocity."""
    north, east, _ = scale(state.velocity_ned_mps, lag_s)
    return add(state.position_ned_m, (north, east, 0.0))


@flatten
def _seen(
    state: State, lag_s: float, origin_ned_m: Vector, axes: Heading, half_turn: Heading
) -> State:
    (w, x, y, z), (c, s) = state.attitude, half_turn
    return State(
        to_level(axes, subtract(_present_ned_m(state, lag_s), origin_ned_m)),
        (c * w + s * z, c * x + s * y, c * y - s * x, c * z - s * w),
        to_level(axes, state.velocity_ned_mps),
        state.rates_body_radps,
    )


def _heading(angle_rad: float) -> Heading:
    return math.cos(angle_rad), math.sin(angle_rad)

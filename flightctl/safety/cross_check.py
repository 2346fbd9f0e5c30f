"""Two estimates of one aircraft, side by side."""

import math

from flightctl.link.states import StateStream
from flightctl.maths import Vector, dot, follow, rotation_of, subtract
from flightctl.state import STEP_S, angles_of, wrap_rad

MOST_M, MOST_MPS = 2.0, 1.0
MOST_TILT_RAD, MOST_HEADING_RAD = math.radians(8), math.radians(20)
DRIFT_S = 20.0  # Their origins differ, and a barometer drifts from GPS: slow change is no fault.
APART_S = 0.1


class CrossCheck:
    def __init__(self) -> None:
        self._usual_ned_m: Vector | None = None

    def differ(self, ours: StateStream, theirs: StateStream) -> bool:
        if not ours.state or not theirs.state or abs(ours.at_s - theirs.at_s) > APART_S:
            return False
        a, b = ours.state, theirs.state
        gap = subtract(a.position_ned_m, b.position_ned_m)
        self._usual_ned_m = follow(self._usual_ned_m or gap, gap, ours.fresh * STEP_S / DRIFT_S)
        return (
            math.dist(gap, self._usual_ned_m) > MOST_M
            or math.dist(a.velocity_ned_mps, b.velocity_ned_mps) > MOST_MPS
            or dot(rotation_of(a.attitude)[2], rotation_of(b.attitude)[2]) < math.cos(MOST_TILT_RAD)
            or abs(wrap_rad(angles_of(a.attitude)[2] - angles_of(b.attitude)[2])) > MOST_HEADING_RAD
        )

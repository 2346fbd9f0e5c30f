"""A plan's legs as curves, in the path's own axes: forward, right and down from the start."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from flightctl.maths import Vector, add, scale, subtract
from flightctl.paths.plan import Leg, Plan

NOTHING = (0.0, 0.0, 0.0)
SHORTEST_M = 1e-3
TURN_M = 1.0  # What a radian of heading counts for, wherever a distance must include it.


class Point(NamedTuple):
    position_m: Vector
    tangent: Vector  # The position's change for each metre along the curve.
    bend: Vector  # The tangent's.
    heading_rad: float
    twist_radpm: float  # The heading's.


class Curve(NamedTuple):
    leg: Leg
    start_m: Vector
    start_rad: float
    length_m: float  # A pirouette has a length too, so that progress never stands still.

    def at(self, along_m: float) -> Point:
        leg, length_m = self.leg, self.length_m or 1.0
        twist = math.radians(leg.turn_deg) / length_m
        turning = self.start_rad + twist * along_m, twist
        if leg.around:
            sweep, sink = math.radians(leg.arc_deg) / length_m, -leg.climb_m / length_m
            x, y = self.start_m[0] - leg.around[0], self.start_m[1] - leg.around[1]
            cos, sin = math.cos(sweep * along_m), math.sin(sweep * along_m)
            x, y = x * cos - y * sin, x * sin + y * cos
            position = leg.around[0] + x, leg.around[1] + y, self.start_m[2] + sink * along_m
            return Point(
                position, (-y * sweep, x * sweep, sink), scale((x, y, 0.0), -(sweep**2)), *turning
            )
        tangent = scale(subtract(_end_m(leg, self.start_m), self.start_m), 1 / length_m)
        return Point(add(self.start_m, scale(tangent, along_m)), tangent, NOTHING, *turning)


def curves_of(plan: Plan) -> Iterator[Curve]:
    position_m, heading_rad = NOTHING, 0.0
    for leg in plan.leg:
        if leg.around:
            arc_m = math.dist(leg.around, position_m[:2]) * math.radians(leg.arc_deg)
            travel_m = math.hypot(arc_m, leg.climb_m)
        else:
            travel_m = math.dist(position_m, _end_m(leg, position_m))
        length_m = travel_m if travel_m > SHORTEST_M else TURN_M * abs(math.radians(leg.turn_deg))
        if length_m > SHORTEST_M or leg.pause_s or leg.around:
            curve = Curve(leg, position_m, heading_rad, length_m if length_m > SHORTEST_M else 0.0)
            position_m, _, _, heading_rad, _ = curve.at(curve.length_m)
            yield curve


def _end_m(leg: Leg, start_m: Vector) -> Vector:
    return (leg.to[0], leg.to[1], -leg.to[2]) if leg.to else start_m

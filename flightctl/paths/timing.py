"""Timing a plan: a row for every 20 ms, smooth and within the plan's limits."""

import math
from array import array
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flightctl.control.guidance import LONGEST_Z_DELAY_S, Row
from flightctl.maths import scale
from flightctl.paths.geometry import TURN_M, Curve, curves_of
from flightctl.paths.plan import Plan
from flightctl.state import RATE_HZ, STEP_S

STEADY_S = 3.0  # Before the first leg.
WIND_UP = 2.5  # The nose reaches its full rate in this many times what a full tilt takes.
KINK = 0.02  # Legs that differ by more than this, in direction or twist, have a stop between them.
KINK_PER_M = 0.001
SLANT = 0.1  # A leg is slanted where this share of it is level.


class Run(NamedTuple):
    """Curves that are flown without a stop. The speed rises and falls along half a cosine."""

    curves: Sequence[Curve]
    speed_mps: float
    ramp_s: float
    duration_s: float

    def at(self, time_s: float) -> tuple[float, float, float]:
        """The distance flown, the speed and its rate of change."""
        length_m = self.speed_mps * (self.duration_s - self.ramp_s)
        braking = time_s > self.duration_s / 2
        since_s = self.duration_s - time_s if braking else time_s
        phase = math.pi * min(since_s / self.ramp_s, 1.0)
        half_mps = self.speed_mps / 2
        along_m = half_mps * self.ramp_s * (phase - math.sin(phase)) / math.pi
        along_m += self.speed_mps * max(since_s - self.ramp_s, 0.0)
        speed_mps = half_mps * (1 - math.cos(phase))
        change = half_mps * math.sin(phase) * math.pi / self.ramp_s
        return (length_m - along_m, speed_mps, -change) if braking else (along_m, speed_mps, change)


def runs_of(plan: Plan) -> list[Run]:
    groups: list[list[Curve]] = []
    for curve in curves_of(plan):
        if groups and _flows(groups[-1][-1], curve):
            groups[-1].append(curve)
        else:
            groups.append([curve])
    return [_timed(plan, group) for group in groups]


def _flows(before: Curve, after: Curve) -> bool:
    a, b = before.at(before.length_m), after.at(0.0)
    kink = math.dist((*a.tangent, TURN_M * a.twist_radpm), (*b.tangent, TURN_M * b.twist_radpm))
    alike = before.leg.speed_mps == after.leg.speed_mps
    # Many slight kinks close together are a bend that the timing would not see.
    return alike and kink < min(KINK, KINK_PER_M * min(before.length_m, after.length_m))


def _timed(plan: Plan, curves: list[Curve]) -> Run:
    length_m = sum(curve.length_m for curve in curves)
    if not length_m:
        return Run(curves, 0.0, 1.0, curves[0].leg.pause_s)
    points = [curve.at(0.0) for curve in curves]
    travel = max(math.hypot(*point.tangent) for point in points) + 1e-9
    climb = max(abs(point.tangent[2]) for point in points) + 1e-9
    bend = max(math.hypot(*point.bend) for point in points) + 1e-12
    turn_mps = math.radians(plan.turn_degps) / (
        max(abs(point.twist_radpm) for point in points) + 1e-9
    )
    most = plan.acceleration_mps2
    speed_mps = min(
        (curves[0].leg.speed_mps or plan.speed_mps) / travel,
        plan.climb_mps / climb,
        math.sqrt(most / bend),
        turn_mps,
    )
    # On a bend, gathering speed gets what the turn leaves of the limit.
    phases = [math.pi * i / 40 for i in range(1, 40)]
    turning = (bend * (speed_mps * (1 - math.cos(phase)) / 2) ** 2 for phase in phases)
    change = min(
        math.sqrt(max(most**2 - a**2, 0.0)) / math.sin(p)
        for a, p in zip(turning, phases, strict=True)
    )
    wind_up_s = WIND_UP * most / plan.jerk_mps3
    change = min(change / travel, math.pi / 2 * turn_mps / wind_up_s)
    jerk = min(plan.jerk_mps3 / travel, math.pi**2 / 2 * turn_mps / wind_up_s**2)
    speed_mps = min(
        speed_mps,
        math.sqrt(2 * change * length_m / math.pi),
        math.cbrt(2 * jerk * (length_m / math.pi) ** 2),
    )
    ramp_s = math.pi * max(speed_mps / (2 * change), math.sqrt(speed_mps / (2 * jerk)))
    return Run(curves, speed_mps, ramp_s, length_m / speed_mps + ramp_s)


def rows_of(runs: Sequence[Run]) -> list[Sequence[float]]:
    """In the order of `Row`. The last one is at rest, and is held for ever."""
    return [array("d", (*r[0], *r[1], *r[2], *r[3], r[4], *r[5], r[6])) for r in _rows(runs)]


def _rows(runs: Sequence[Run]) -> Iterator[Row]:
    rest = (0.0, 0.0, 0.0)
    row = Row(rest, rest, rest, (1.0, 0.0), 0.0, rest, 0.0)
    yield from [row] * (round(STEADY_S * RATE_HZ) if runs else 1)
    for run in runs:
        curves, passed_m, start_m = list(run.curves[::-1]), 0.0, row.progress_m
        for step in range(1, math.ceil(run.duration_s * RATE_HZ) + 1):
            along_m, speed, change = run.at(min(step * STEP_S, run.duration_s))
            while len(curves) > 1 and along_m > passed_m + curves[-1].length_m:
                passed_m += curves.pop().length_m
            position, tangent, bend, heading_rad, twist = curves[-1].at(along_m - passed_m)
            velocity = scale(tangent, speed)
            x, y, z = (t * change + b * speed**2 for t, b in zip(tangent, bend, strict=True))
            slanted = math.hypot(tangent[0], tangent[1]) > SLANT
            sunk_m = row.slant[0] + slanted * (position[2] - row.position_m[2])
            heading = math.cos(heading_rad), math.sin(heading_rad)
            slant = sunk_m, slanted * velocity[2], slanted * z
            row = Row(
                position, velocity, (x, y, z), heading, twist * speed, slant, start_m + along_m
            )
            yield row
    if runs:  # A late height must come to rest too.
        yield from [row] * round(LONGEST_Z_DELAY_S * RATE_HZ)

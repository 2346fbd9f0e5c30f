"""A stick's dead zone and expo, which the model applies and the policy undoes."""

from typing import NamedTuple

from flightctl.maths import clamp
from flightctl.state import Sticks

# Inverting a dead zone is a jump; spreading it over one microsecond of pulse keeps it continuous.
JUMP_WIDTH = 0.002


class Curve(NamedTuple):
    """ArduPilot's stick shaping, scaled to unit slope beside the dead zone."""

    centre: float = 0.0
    dead_zone: float = 0.0
    expo: float = 0.0
    skew: float = 0.0  # A trim that is off centre leaves one side less travel, and so steeper.


Curves = tuple[Curve, Curve, Curve, Curve]


def effect(curve: Curve, stick: float) -> float:
    offset = stick - curve.centre
    live = offset - clamp(offset, curve.dead_zone)
    live = live + curve.skew * abs(live)
    return curve.centre + live / max(1.0 - curve.expo * abs(live), 0.1)


def stick_for(curve: Curve, wanted: float) -> float:
    offset = wanted - curve.centre
    live = offset / (1.0 + curve.expo * abs(offset))
    live = (live - curve.skew * abs(live)) / (1.0 - curve.skew * curve.skew)
    return clamp(curve.centre + live + curve.dead_zone * clamp(live / JUMP_WIDTH, 1.0), 1.0)


def effects(curves: Curves, sticks: Sticks) -> Sticks:
    return (
        effect(curves[0], sticks[0]),
        effect(curves[1], sticks[1]),
        effect(curves[2], sticks[2]),
        effect(curves[3], sticks[3]),
    )

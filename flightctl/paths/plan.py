"""A path as people write it: legs from the pose at engagement, and limits on their speed."""

import math
from typing import Annotated, Literal

import msgspec

from flightctl.tables import Table

MOST_LEGS = 1000
Metres = Annotated[float, msgspec.Meta(ge=-10_000, le=10_000)]
Degrees = Annotated[float, msgspec.Meta(ge=-36_000, le=36_000)]
Speed = Annotated[float, msgspec.Meta(ge=0.05, le=100)]


class Leg(Table, frozen=True, omit_defaults=True):
    """A line (`to`), an arc (`around`), a pause, or a pirouette (`turn_deg` alone).

    Places are forward, right and up from the start. Angles are clockwise, seen from above.
    """

    to: tuple[Metres, Metres, Metres] | None = None
    around: tuple[Metres, Metres] | None = None
    arc_deg: Degrees = 0.0
    climb_m: Metres = 0.0  # Along an arc.
    turn_deg: Degrees = 0.0  # Of the nose, spread over the leg.
    pause_s: Annotated[float, msgspec.Meta(ge=0, le=3600)] = 0.0
    speed_mps: Speed | None = None

    def __post_init__(self) -> None:
        if (self.around is None) != (self.arc_deg == 0) or (self.climb_m and not self.around):
            raise ValueError("an arc needs both `around` and `arc_deg`, and only it has `climb_m`")
        pirouette = self.turn_deg and not (self.to or self.around)
        if sum(map(bool, (self.to, self.around, self.pause_s, pirouette))) != 1:
            raise ValueError("a leg is one of: `to`, `around`, `pause_s`, or `turn_deg` alone")


class Plan(Table, frozen=True):
    leg: Annotated[tuple[Leg, ...], msgspec.Meta(max_length=MOST_LEGS)] = ()
    # With "north", forward is north and right is east, whichever way the nose points.
    forward: Literal["nose", "north"] = "nose"
    speed_mps: Speed = 2.6
    climb_mps: Speed = 1.8
    acceleration_mps2: Annotated[float, msgspec.Meta(ge=0.05, le=30)] = 1.8
    jerk_mps3: Annotated[float, msgspec.Meta(ge=0.01, le=300)] = 3.0
    turn_degps: Annotated[float, msgspec.Meta(ge=1, le=720)] = 50.0

    def resized(self, size: float) -> "Plan":
        """With the same tilts, so speeds and times grow as the root of the size.

        Climbs get no faster, since a helicopter that sinks fast settles into its own downwash. Nor
        does a smaller path get sharper.
        """
        scaled = self._scaled(size, math.sqrt(size))
        return msgspec.structs.replace(
            scaled,
            climb_mps=min(scaled.climb_mps, self.climb_mps),
            jerk_mps3=min(scaled.jerk_mps3, self.jerk_mps3),
            turn_degps=min(scaled.turn_degps, self.turn_degps),
        )

    def slowed(self, times: float) -> "Plan":
        return self._scaled(1.0, times)

    def _scaled(self, size: float, time: float) -> "Plan":
        legs = (
            msgspec.structs.replace(
                leg,
                to=leg.to and (size * leg.to[0], size * leg.to[1], size * leg.to[2]),
                around=leg.around and (size * leg.around[0], size * leg.around[1]),
                climb_m=size * leg.climb_m,
                speed_mps=leg.speed_mps and leg.speed_mps * size / time,
            )
            for leg in self.leg
        )
        return Plan(
            tuple(legs),
            self.forward,
            self.speed_mps * size / time,
            self.climb_mps * size / time,
            self.acceleration_mps2 * size / time**2,
            self.jerk_mps3 * size / time**3,
            self.turn_degps / time,
        )

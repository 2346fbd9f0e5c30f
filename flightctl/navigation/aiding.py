"""What GPS, the compass and the barometer say about the filter's errors."""

import math
from collections.abc import Mapping

from flightctl.maths import Vector, add, rotation_of, scale, subtract, to_world
from flightctl.navigation.channel import Channel, Tally
from flightctl.navigation.compass import Compass
from flightctl.navigation.earth import position_ned_m
from flightctl.navigation.inertial import ATTITUDE, DATUM, DELAY, DOWN, VELOCITY, Motion
from flightctl.navigation.kalman import IDENTITY, Kalman, Measurement, beyond, turning
from flightctl.navigation.readings import DIFFERENTIAL, RTK_FIXED, RTK_FLOAT, Fix

# With the unit of each one's innovations.
CHANNELS = {
    "position": "m",
    "height": "m",
    "velocity": "m/s",
    "climb": "m/s",
    "compass": "rad",
    "barometer": "m",
}
# For a fix that states no accuracy.
ORDINARY = 1.0, 2.0, 0.2
USUAL = {DIFFERENTIAL: (0.7, 1.4, 0.2), RTK_FLOAT: (0.3, 0.5, 0.1), RTK_FIXED: (0.05, 0.08, 0.1)}
FINEST_M, FINEST_MPS, COARSEST = 0.008, 0.01, 1000.0
BAROMETER_M = 0.5
LASTING_S = 2.0  # A jump of this age is taken for the truth.
ANYWHERE = 10.0  # With a doubt of so many times its size, it is taken whole and moves nothing else.
# Below these, the motion is mostly the filter's own noise, which says nothing about the delay.
STILL_MPS, STILL_MPS2 = 0.3, 0.3
# The large corrections after an alignment would pass for evidence of the delay.
DELAY_HELD_S, DELAY_DOUBT_S = 2.0, 0.06
ADRIFT_MPS = 20.0


def accuracy_of(fix: Fix) -> list[float]:
    usual = USUAL.get(fix.kind, ORDINARY)
    return [
        min(max(stated, FINEST_M), COARSEST) if stated > 0 else guess
        for stated, guess in zip(fix.accuracy, usual, strict=True)
    ]


class Aiding:
    def __init__(
        self,
        kalman: Kalman,
        origin: Fix,
        antenna_body_m: Vector,
        field_ned: Vector,
        tallies: Mapping[str, Tally],
    ) -> None:
        self._kalman, self._origin, self._antenna_body_m = kalman, origin, antenna_body_m
        self.compass = Compass(kalman, field_ned, tallies["compass"])
        self._has_datum = False
        self._delay_held_until_s = kalman.motion.time_s + DELAY_HELD_S
        self.position, self._height, self._velocity, self._climb, self._barometer = (
            Channel(tallies[name], kalman.motion.time_s) for name in CHANNELS if name != "compass"
        )

    @property
    def contradicted(self) -> bool:
        """Whether GPS has long disagreed, in more than a jump of its position."""
        unconfirmed = self._kalman.motion.time_s - self._velocity.fused_at_s >= LASTING_S
        rejected_s = max(self._velocity.rejected_for_s, self.position.rejected_for_s)
        return unconfirmed and rejected_s >= LASTING_S

    def gps(self, fix: Fix, acceleration: Vector) -> list[Measurement]:
        kalman, motion = self._kalman, self._kalman.motion
        rotation, (x, y, z) = rotation_of(motion.attitude), self._antenna_body_m
        p, q, r = motion.rates_body_radps
        arm = to_world(rotation, (x, y, z))
        swing = to_world(rotation, (q * z - r * y, r * x - p * z, p * y - q * x))
        velocity = add(motion.velocity_ned_mps, swing)
        away = list(subtract(position_ned_m(self._origin, fix), add(motion.position_ned_m, arm)))
        faster = [got - ours for got, ours in zip(fix.velocity_ned_mps, velocity, strict=False)]
        rows = IDENTITY[:6].copy()
        rows[:, ATTITUDE] = turning(arm) + turning(swing)
        rows[:, DELAY] = _behind(velocity, STILL_MPS) + _behind(acceleration, STILL_MPS2)

        if motion.time_s >= self._delay_held_until_s:
            # Had the fixes been later than we thought, the aircraft would be further on.
            shift = IDENTITY[DELAY] - rows[:, DELAY].dot(IDENTITY[:6])
            kalman.loosen(shift, DELAY_DOUBT_S)
            self._delay_held_until_s = math.inf

        horizontal_m, vertical_m, speed_mps = accuracy_of(fix)
        measurements = []
        for channel, part, stated_m in (
            (self.position, slice(0, 2), horizontal_m),
            (self._height, slice(2, 3), vertical_m),
        ):
            if channel.rejected_for_s >= LASTING_S:
                for direction in IDENTITY[part]:
                    kalman.loosen(direction, ANYWHERE * math.hypot(*away[part]))
            # Other fixes wander too slowly for innovations to show it, so they are no better than
            # they say.
            least_m = FINEST_M if fix.kind == RTK_FIXED else stated_m
            measurements += channel.weigh(kalman, away[part], rows[part], stated_m, least_m)
        if faster:
            measurements += self._velocity.weigh(
                kalman, faster[:2], rows[3:5], speed_mps, FINEST_MPS
            )
        if faster[2:]:
            measurements += self._climb.weigh(kalman, faster[2:], rows[5:], speed_mps, FINEST_MPS)
        return measurements

    def adrift(self) -> list[Measurement]:
        """Long without GPS, only that no aircraft accelerates for ever keeps the horizon level."""
        pairs = zip(self._kalman.motion.velocity_ned_mps, IDENTITY[VELOCITY], strict=True)
        return [Measurement(-speed_mps, row, ADRIFT_MPS**2) for speed_mps, row in pairs]

    def height(self, motion: Motion, height_m: float) -> list[Measurement]:
        """The datum drifts freely enough that a good GPS height prevails."""
        kalman = self._kalman
        above_m = height_m - kalman.calibration.datum_m + motion.position_ned_m[2]
        if not self._has_datum or self._barometer.rejected_for_s >= LASTING_S:
            kalman.loosen(IDENTITY[DATUM], ANYWHERE * BAROMETER_M)
            datum_m = kalman.calibration.datum_m + above_m
            kalman.calibration = kalman.calibration._replace(datum_m=datum_m)
            self._has_datum, above_m = True, 0.0
        rows = (IDENTITY[DATUM] - IDENTITY[DOWN])[None]
        return self._barometer.weigh(kalman, [above_m], rows, BAROMETER_M, BAROMETER_M)


def _behind(change: Vector, still: float) -> Vector:
    """How a reading depends on its delay."""
    return scale(beyond(change, still), -1.0)

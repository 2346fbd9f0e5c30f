"""Readings to estimates.

The Kalman filter runs in the past, at the moment that the last fix describes. The samples since
then are kept, and dead reckoning through them gives the present.
"""

import math
from collections import deque

from flightctl.arrays import Array
from flightctl.maths import Vector, add, scale, shorten, subtract
from flightctl.navigation.aiding import CHANNELS, LASTING_S, Aiding
from flightctl.navigation.alignment import aligned
from flightctl.navigation.channel import Tally
from flightctl.navigation.earth import direction_of, field_ned, position_ned_m
from flightctl.navigation.estimate import Estimate, Health
from flightctl.navigation.inertial import HEADING, TILT, ZERO, Motion, between
from flightctl.navigation.kalman import Kalman, Measurement
from flightctl.navigation.readings import HIGHEST_M, Fix, Sample
from flightctl.navigation.settings import Navigation

KEPT_S, STRIDE_S = (
    0.7,
    0.2,
)  # Without fixes the filter trails by the first, and moves by the second.
SHORTEST_STEP_S, LONGEST_GAP_S, LONGEST_STEP_BACK_S = 0.001, 2.0, 0.5
ALIGNING_S = 0.5, 5.0  # How far apart the two fixes may be.
SETTLING_S, SETTLED_TILT_RAD = 2.0, math.radians(2.0)
NO_GPS_S, NO_COMPASS_S, ADRIFT_S = 3.5, 5.0, 20.0
# A correction enters the position by this share at each sample, and no faster than this.
EASING, EASING_MPS = 0.4, 0.5
JUMP_M = 0.7  # A larger one enters at once, so that the flight core moves its setpoint too.


class Tracker:
    def __init__(self, settings: Navigation) -> None:
        self._settings = settings
        self._origin: Fix | None = None
        self.tallies = {name: Tally() for name in CHANNELS}
        self.leg: Leg | None = None
        self._samples: deque[Sample] = deque(maxlen=round(ALIGNING_S[1] / SHORTEST_STEP_S))
        self._fixes: deque[Fix] = deque(maxlen=32)
        self._first: Fix | None = None

    def take(self, reading: Sample | Fix) -> Estimate | None:
        if not reading.sound:
            return None
        if isinstance(reading, Fix):
            self._origin = self._origin or reading
            self._fixes.append(reading)
            return None
        step_s = reading.time_s - self._samples[-1].time_s if self._samples else math.inf
        if -LONGEST_STEP_BACK_S < step_s < SHORTEST_STEP_S:
            return None
        if not 0 < step_s < LONGEST_GAP_S:
            self.leg = self._first = None
            self._samples.clear()
            self._fixes.clear()
        self._samples.append(reading)
        if self.leg:
            self.leg.add(reading)
        while self._fixes and (ahead_s := self._moment_s(self._fixes[0]) - reading.time_s) < 0:
            self._use(self._fixes.popleft())
        if self._fixes and ahead_s > LONGEST_GAP_S:  # A wrong stamp must not hold up the rest.
            self._fixes.popleft()
        if not self.leg:
            return None
        state = self.leg.present().state(self._settings.imu_delay_s, self.leg.offset_ned_m)
        return Estimate(round(reading.time_s * 1000) % 2**32, state, self.leg.health)

    def _moment_s(self, fix: Fix) -> float:
        """What the fix describes, on the IMU's clock."""
        guess_s = self._settings.gps_delay_s - self._settings.imu_delay_s
        return fix.time_s - (self.leg.kalman.calibration.gps_delay_s if self.leg else guess_s)

    def _use(self, fix: Fix) -> None:
        origin, first = self._origin or fix, self._first
        if self.leg and self.leg.health is not Health.DIVERGED:
            self.leg.fuse(self._moment_s(fix), fix, position_ned_m(origin, fix))
        elif not first or not 0 <= fix.time_s - first.time_s < ALIGNING_S[1]:
            self._first = fix
        elif fix.time_s - first.time_s >= ALIGNING_S[0]:
            start_s, end_s = self._moment_s(first), self._moment_s(fix)
            if used := [one for one in self._samples if start_s <= one.time_s <= end_s]:
                field = field_ned(fix.site, self._settings.declination_deg)
                kalman = aligned(used, first, fix, origin, field, self._settings)
                aiding = Aiding(kalman, self._settings.antenna_body_m, field, self.tallies)
                self.leg, self._first = self._new_leg(kalman, aiding, used[-1]), None
                for sample in self._samples:
                    if sample.time_s > end_s:
                        self.leg.add(sample)

    def _new_leg(self, kalman: Kalman, aiding: Aiding, sample: Sample) -> "Leg":
        return Leg(kalman, aiding, sample)


class Leg:
    """The filter's run from one alignment."""

    def __init__(self, kalman: Kalman, aiding: Aiding, sample: Sample) -> None:
        self.kalman, self._aiding = kalman, aiding
        self._started_s = sample.time_s
        self._passed = sample
        self._samples: deque[Sample] = deque()
        self._present = kalman.motion
        self._settled = False
        self.health = Health.ALIGNING
        self.offset_ned_m = ZERO  # What is still to be eased in of past corrections.

    def add(self, sample: Sample) -> None:
        step_s = sample.time_s - self._present.time_s
        eased = shorten(scale(self.offset_ned_m, EASING), EASING_MPS * step_s)
        self.offset_ned_m = subtract(self.offset_ned_m, eased)
        self._samples.append(sample)
        self._present = self._present.moved(sample, self.kalman.calibration)
        if sample.time_s - self.kalman.motion.time_s > KEPT_S + STRIDE_S:
            measurements = self._advance(sample.time_s - KEPT_S)
            if sample.time_s - self._aiding.position.fused_at_s > ADRIFT_S:
                measurements += self._aiding.adrift()
            self._correct(measurements)

    def present(self) -> Motion:
        return self._present

    def fuse(self, moment_s: float, fix: Fix, position_ned_m: Vector) -> None:
        """A fix from before the filter's own time is refused."""
        if self.kalman.motion.time_s + SHORTEST_STEP_S < moment_s < self._present.time_s:
            measurements = self._advance(moment_s)
            before, after = self._earlier, self.kalman.motion
            for sample in self._samples:
                after = after.moved(sample, self.kalman.calibration)
                if after.time_s > moment_s + 0.04:
                    break
            change = subtract(after.velocity_ned_mps, before.velocity_ned_mps)
            acceleration = scale(change, 1 / (after.time_s - before.time_s))
            self._correct(measurements + self._aiding.gps(fix, position_ned_m, acceleration))

    def _advance(self, time_s: float) -> list[Measurement]:
        """Moves the filter on, and returns the last that the compass and the barometer said."""
        kalman, samples = self.kalman, self._samples
        motion, motions, compass, barometer = kalman.motion, [], None, None
        self._earlier = motion
        while samples[0].time_s < time_s:
            self._passed = sample = samples.popleft()
            motion = motion.moved(sample, kalman.calibration)
            motions.append(motion)
            if motion.time_s < time_s - 0.04:
                self._earlier = motion
            if sample.field_body:
                compass = motion, sample.field_body
            if sample.height_m is not None and abs(sample.height_m) < HIGHEST_M:
                barometer = motion, sample.height_m
        motions.append(motion.moved(between(self._passed, samples[0], time_s), kalman.calibration))
        kalman.predict(motions)
        measurements = self._aiding.height(*barometer) if barometer else []
        if compass and (direction := direction_of(compass[1])):
            measurements += self._aiding.heading(compass[0], direction)
        return measurements

    def _correct(self, measurements: list[Measurement]) -> Array:
        error = self.kalman.correct(measurements)
        shown_ned_m = add(self._present.position_ned_m, self.offset_ned_m)
        present, calibration = self.kalman.motion, self.kalman.calibration
        for sample in self._samples:
            present = present.moved(sample, calibration)
        self._present = present
        offset_ned_m = subtract(shown_ned_m, present.position_ned_m)
        self.offset_ned_m = offset_ned_m if math.hypot(*offset_ned_m) < JUMP_M else ZERO
        self.health = self._health()
        return error

    def _health(self) -> Health:
        aiding, time_s = self._aiding, self.kalman.motion.time_s
        if aiding.velocity.rejected_for_s >= LASTING_S:
            return Health.DIVERGED
        if not self._settled:
            level = self.kalman.covariance.diagonal()[TILT].max() < SETTLED_TILT_RAD**2
            self._settled = level and time_s - self._started_s >= SETTLING_S
        if self._present.time_s - aiding.position.fused_at_s > NO_GPS_S:
            return Health.NO_GPS
        if time_s - aiding.compass.fused_at_s > NO_COMPASS_S:
            return Health.BAD_COMPASS
        known = self.kalman.covariance[HEADING, HEADING] < 0.3**2
        return Health.GOOD if self._settled and known else Health.ALIGNING

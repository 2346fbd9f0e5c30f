"""The filter's run from one alignment.

The Kalman filter stays in the past, at the moment that the last fix describes. The samples since
then are kept, and dead reckoning through them gives the present.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from flightctl.arrays import Array
from flightctl.maths import Vector, scale, subtract
from flightctl.navigation.aiding import Aiding
from flightctl.navigation.earth import direction_of
from flightctl.navigation.easing import Easing
from flightctl.navigation.estimate import Health
from flightctl.navigation.inertial import HEADING, TILT, Motion, between, moved
from flightctl.navigation.kalman import Kalman, Measurement
from flightctl.navigation.readings import HIGHEST_M, Fix, Sample

KEPT_S, STRIDE_S = 0.7, 0.2  # Without fixes the filter trails by the first, in steps of the second.
SHORTEST_STEP_S = 0.001
SHAKING_S = 0.04  # To either side of a fix, to average the vibration out of the acceleration.
SETTLING_S, SETTLED_TILT_RAD, LOST_TILT_RAD, LOST_HEADING_RAD = 2.0, 0.035, 0.1, 0.5
NO_GPS_S, NO_COMPASS_S, ADRIFT_S = 3.5, 3.0, 20.0


class Stride(NamedTuple):
    """One step of the Kalman filter, as a backward pass needs it."""

    start_s: float
    motions: list[Motion]  # At each sample passed, and then at the end, before the correction.
    transition: Array
    start_covariance: Array
    predicted_covariance: Array
    error: Array


Watcher = Callable[[Stride], None]


class Leg:
    def __init__(
        self, kalman: Kalman, aiding: Aiding, sample: Sample, watch: Watcher | None
    ) -> None:
        self.kalman, self._aiding, self._watch = kalman, aiding, watch
        self._started_s = sample.time_s
        self._passed = sample  # The last that the filter has passed.
        self._samples: deque[Sample] = deque()
        self._motions: deque[Motion] = deque()  # At each of those.
        self.present = kalman.motion
        self.easing = Easing()
        self.health = Health.ALIGNING
        self._settled = False
        self._work: Iterator[None] = iter(())

    def add(self, sample: Sample) -> None:
        self._samples.append(sample)
        self.present = moved(self.present, sample, self.kalman.calibration)
        self._motions.append(self.present)
        next(self._work, None)
        if sample.time_s - self.kalman.motion.time_s > KEPT_S + STRIDE_S:
            self.begin(sample.time_s - KEPT_S)

    def begin(self, time_s: float, fix: Fix | None = None) -> None:
        """A stride to a fix's moment, or to any time that the filter has not passed."""
        next(self._work, None)
        if self.kalman.motion.time_s + SHORTEST_STEP_S < time_s <= self.present.time_s:
            self._work = self._stride(time_s, fix)
            next(self._work)

    def _stride(self, time_s: float, fix: Fix | None) -> Iterator[None]:
        kalman = self.kalman
        start_s, before = kalman.motion.time_s, kalman.covariance
        motions, measurements = self._advance(time_s)
        yield  # The rest waits for the next sample, so that neither takes long.
        if fix:
            measurements += self._aiding.gps(fix, self._acceleration(motions))
        elif time_s - self._aiding.position.fused_at_s > ADRIFT_S:
            measurements += self._aiding.adrift()
        predicted = kalman.covariance
        error = kalman.correct(measurements)
        if self._watch:
            self._watch(Stride(start_s, motions, kalman.transition, before, predicted, error))
        present = kalman.motion
        self._motions.clear()
        for sample in self._samples:
            self._motions.append(present := moved(present, sample, kalman.calibration))
        self.easing.hold(self.present, present)
        self.present, self.health = present, self._health()

    def _advance(self, time_s: float) -> tuple[list[Motion], list[Measurement]]:
        """With the last that the compass and the barometer said on the way."""
        kalman, samples = self.kalman, self._samples
        motion, motions, compass, barometer = kalman.motion, [], None, None
        while samples[0].time_s < time_s:
            self._passed = sample = samples.popleft()
            motions.append(motion := self._motions.popleft())
            if sample.field_body:
                compass = motion, sample.field_body
            if sample.height_m is not None and abs(sample.height_m) < HIGHEST_M:
                barometer = motion, sample.height_m
        motions.append(moved(motion, between(self._passed, samples[0], time_s), kalman.calibration))
        kalman.predict(motions)
        measurements = self._aiding.height(*barometer) if barometer else []
        if compass and (direction := direction_of(compass[1])):
            measurements += self._aiding.compass.measure(compass[0], direction)
        return motions, measurements

    def _acceleration(self, motions: list[Motion]) -> Vector:
        after = now = motions[-1]
        before = next((m for m in reversed(motions) if m.time_s < now.time_s - SHAKING_S), now)
        for sample in self._samples:
            after = moved(after, sample, self.kalman.calibration)
            if after.time_s > now.time_s + SHAKING_S:
                break
        change = subtract(after.velocity_ned_mps, before.velocity_ned_mps)
        return scale(change, 1 / max(after.time_s - before.time_s, SHORTEST_STEP_S))

    def _health(self) -> Health:
        aiding, time_s = self._aiding, self.kalman.motion.time_s
        variances = self.kalman.covariance.diagonal().tolist()
        tilt_rad = math.sqrt(max(variances[TILT]))
        self._settled |= tilt_rad < SETTLED_TILT_RAD and time_s - self._started_s >= SETTLING_S
        if aiding.contradicted:
            return Health.DIVERGED
        if self.present.time_s - aiding.position.fused_at_s > NO_GPS_S:
            return Health.NO_GPS
        if time_s - aiding.compass.agreed_at_s > NO_COMPASS_S:
            return Health.BAD_COMPASS
        known = tilt_rad < LOST_TILT_RAD and variances[HEADING] < LOST_HEADING_RAD**2
        return Health.GOOD if self._settled and known else Health.ALIGNING

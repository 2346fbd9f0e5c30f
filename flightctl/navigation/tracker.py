"""Readings to estimates: it puts them in order, and aligns the filter whenever that is needed."""

import math
from collections import deque

from flightctl.navigation.aiding import CHANNELS, Aiding
from flightctl.navigation.alignment import aligned
from flightctl.navigation.channel import Tally
from flightctl.navigation.earth import field_ned
from flightctl.navigation.estimate import Estimate, Health
from flightctl.navigation.inertial import state_ahead
from flightctl.navigation.leg import SHORTEST_STEP_S, Leg, Watcher
from flightctl.navigation.readings import Fix, Sample
from flightctl.navigation.settings import Navigation

LONGEST_GAP_S, LONGEST_STEP_BACK_S = 2.0, 0.5  # Beyond these, the clock has started anew.
SHORTEST_ALIGNMENT_S, LONGEST_ALIGNMENT_S = 0.5, 5.0  # Between its two fixes.


class Tracker:
    def __init__(self, settings: Navigation, watch: Watcher | None = None) -> None:
        self._settings, self._watch = settings, watch
        self._samples: deque[Sample] = deque(maxlen=round(LONGEST_ALIGNMENT_S / SHORTEST_STEP_S))
        self._fixes: deque[Fix] = deque(maxlen=32)  # Until the samples reach their moment.
        self._first: Fix | None = None
        self.origin: Fix | None = None  # It outlasts a reboot, so that a fence stays in place.
        self.leg: Leg | None = None
        self.tallies = {name: Tally() for name in CHANNELS}

    def take(self, reading: Sample | Fix) -> Estimate | None:
        if not reading.sound:
            return None
        if isinstance(reading, Fix):
            self.origin = self.origin or reading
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
        self._use_fixes(reading.time_s)
        if not (leg := self.leg):
            return None
        state = leg.easing.eased(state_ahead(leg.present, self._settings.imu_delay_s), step_s)
        return Estimate(round(reading.time_s * 1000) % 2**32, state, leg.health)

    def _moment_s(self, fix: Fix) -> float:
        """What the fix describes, on the IMU's clock."""
        guess_s = self._settings.gps_delay_s - self._settings.imu_delay_s
        return fix.time_s - (self.leg.kalman.calibration.gps_delay_s if self.leg else guess_s)

    def _use_fixes(self, time_s: float) -> None:
        while self._fixes and self.origin:
            moment_s = self._moment_s(self._fixes[0])
            if 0 < moment_s - time_s < LONGEST_GAP_S:
                return
            fix = self._fixes.popleft()
            if self.leg and self.leg.health is not Health.DIVERGED:
                self.leg.begin(moment_s, fix)
            else:
                self._align(fix, self.origin)

    def _align(self, fix: Fix, origin: Fix) -> None:
        first, settings = self._first, self._settings
        if not first or not 0 <= fix.time_s - first.time_s < LONGEST_ALIGNMENT_S:
            self._first = fix
        elif fix.time_s - first.time_s >= SHORTEST_ALIGNMENT_S:
            start_s, end_s = self._moment_s(first), self._moment_s(fix)
            if used := [one for one in self._samples if start_s <= one.time_s <= end_s]:
                field = field_ned(fix.site, settings.declination_deg)
                kalman = aligned(used, first, fix, origin, field, settings)
                aiding = Aiding(kalman, origin, settings.antenna_body_m, field, self.tallies)
                self.leg, self._first = Leg(kalman, aiding, used[-1], self._watch), None
                for sample in self._samples:
                    if sample.time_s > end_s:
                        self.leg.add(sample)

"""The filter as the flight core meets it: frames in, estimates out."""

import math

from flightctl.link.framer import Frame
from flightctl.navigation.decoder import Decoder
from flightctl.navigation.estimate import Estimate
from flightctl.navigation.inertial import HEADING
from flightctl.navigation.settings import Navigation
from flightctl.navigation.tracker import Tracker


class Navigator:
    def __init__(self, settings: Navigation) -> None:
        self._decoder, self.tracker = Decoder(), Tracker(settings)

    def take(self, frame: Frame) -> Estimate | None:
        """An estimate for each new IMU sample, once there is a pose."""
        reading = self._decoder.take(frame)
        return self.tracker.take(reading) if reading else None

    @property
    def heading_sigma_rad(self) -> float:
        leg = self.tracker.leg
        return math.sqrt(leg.kalman.covariance[HEADING, HEADING]) if leg else math.inf

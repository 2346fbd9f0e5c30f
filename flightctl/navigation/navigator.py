"""The filter as the flight core meets it: frames in, estimates out."""

from flightctl.link.framer import Frame
from flightctl.navigation.decoder import Decoder
from flightctl.navigation.estimate import Estimate
from flightctl.navigation.settings import Navigation
from flightctl.navigation.tracker import Tracker


class Navigator:
    def __init__(self, settings: Navigation) -> None:
        self._decoder, self.tracker = Decoder(), Tracker(settings)

    def take(self, frame: Frame) -> Estimate | None:
        """An estimate for each new IMU sample, once there is a pose."""
        reading = self._decoder.take(frame)
        return self.tracker.take(reading) if reading else None

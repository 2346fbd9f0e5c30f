"""What the filter tells the flight core. This imports nothing heavy."""

from enum import Enum, auto
from typing import NamedTuple

from flightctl.state import State


class Health(Enum):
    GOOD = auto()
    ALIGNING = auto()
    NO_GPS = auto()  # It has coasted for too long, since fixes are missing or rejected.
    BAD_COMPASS = auto()
    DIVERGED = auto()


class Estimate(NamedTuple):
    stamp_ms: int  # The IMU sample's, on the sender's clock. It wraps at 2**32.
    state: State
    health: Health

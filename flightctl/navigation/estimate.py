"""What the filter tells the flight core. This imports nothing heavy."""

from enum import Enum, auto
from typing import NamedTuple

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.state import State

# Beside the IMU. A fix is stamped, so asking at twice its rate is soon enough.
AIDING_STREAMS_HZ: dict[int, int] = {
    mavlink.MAVLINK_MSG_ID_GPS_RAW_INT: 10,
    mavlink.MAVLINK_MSG_ID_SCALED_PRESSURE: 10,
}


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

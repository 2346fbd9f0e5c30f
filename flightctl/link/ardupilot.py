"""ArduPilot's numbers and the messages that we send it, as in ArduCopter 4.6.2."""

from collections.abc import Sequence
from enum import IntEnum
from operator import itemgetter
from struct import Struct

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.framer import Packed
from flightctl.link.messages import AUTOPILOT_COMPONENT, Message, request_stream
from flightctl.link.pulses import Pulses
from flightctl.state import RATE_HZ

STREAMS = (
    mavlink.MAVLINK_MSG_ID_ATTITUDE,
    mavlink.MAVLINK_MSG_ID_LOCAL_POSITION_NED,
    mavlink.MAVLINK_MSG_ID_RC_CHANNELS,
)

# On channels 1 to 8 of an override. From channel 9 on, 0 leaves a channel alone.
RELEASE_US, LEAVE_US = 0, 65535
OVERRIDE = Struct("<8HBB")  # Channels 1 to 8 and the target. The zeros that follow are not sent.
CALIBRATION = ("MIN", "TRIM", "MAX", "DZ", "REVERSED")


class Mode(IntEnum):
    STABILIZE = 0
    ACRO = 1
    ALT_HOLD = 2
    AUTO = 3
    GUIDED = 4
    LOITER = 5
    RTL = 6
    CIRCLE = 7
    LAND = 9
    DRIFT = 11
    SPORT = 13
    POSHOLD = 16
    BRAKE = 17


MODE_NAMES = {mode.value: mode.name for mode in Mode}
# In every other mode the autopilot holds height or position, and the sticks only make requests.
STICK_MODES = (Mode.ACRO, Mode.STABILIZE)


def mode_name(number: int) -> str:
    return MODE_NAMES.get(number) or f"mode {number}"


def calibration_names(channels: Sequence[int]) -> list[str]:
    """The parameters that say what these channels' pulses mean."""
    return [f"RC{channel}_{item}" for channel in channels for item in CALIBRATION]


def is_flying(armed: bool, status: int) -> bool:
    """ArduCopter reports STANDBY while its landing detector says so, but a failsafe hides that."""
    return armed and status != mavlink.MAV_STATE_STANDBY


class Overrides:
    """Drives these channels, and leaves every other one alone."""

    def __init__(self, system: int, channels: Sequence[int]) -> None:
        self._others = LEAVE_US, system, AUTOPILOT_COMPONENT
        leave, *target = range(len(channels), len(channels) + 3)  # Their places behind the pulses.
        places = [channels.index(one) if one in channels else leave for one in range(1, 9)]
        self._spread = itemgetter(*places, *target)

    def of(self, pulses_us: Pulses) -> Packed:
        payload = OVERRIDE.pack(*self._spread(pulses_us + self._others))
        return mavlink.MAVLINK_MSG_ID_RC_CHANNELS_OVERRIDE, payload


def request_streams(system: int) -> list[Message]:
    return [request_stream(system, stream, RATE_HZ) for stream in STREAMS]

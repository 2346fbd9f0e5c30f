"""ArduPilot's numbers and the messages that we send it, as in ArduCopter 4.6.2."""

from collections.abc import Sequence
from enum import IntEnum

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.messages import AUTOPILOT_COMPONENT, Message, command, request_stream
from flightctl.state import RATE_HZ

STREAMS = (
    mavlink.MAVLINK_MSG_ID_ATTITUDE,
    mavlink.MAVLINK_MSG_ID_LOCAL_POSITION_NED,
    mavlink.MAVLINK_MSG_ID_RC_CHANNELS,
)

CENTRE_US, UNIT_US = 1500, 500
VALID_US = range(800, 2201)
# The autopilot's own thresholds, so that both sides agree on where the switch is.
SWITCH_LOW_US, SWITCH_HIGH_US = 1200, 1800
LOW_US = range(VALID_US.start, SWITCH_LOW_US)
# On channels 1 to 8 of an override. From channel 9 on, 0 leaves a channel alone.
RELEASE_US, LEAVE_US = 0, 65535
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


# In every other mode the autopilot holds height or position, and the sticks only make requests.
STICK_MODES = (Mode.ACRO, Mode.STABILIZE)


def mode_name(number: int) -> str:
    return next((mode.name for mode in Mode if mode == number), f"mode {number}")


def pulse_us(stick: float) -> int:
    return round(CENTRE_US + UNIT_US * stick)


def stick_of(pulse: float) -> float:
    return (pulse - CENTRE_US) / UNIT_US


def calibration_names(channels: Sequence[int]) -> list[str]:
    """The parameters that say what these channels' pulses mean."""
    return [f"RC{channel}_{item}" for channel in channels for item in CALIBRATION]


def is_flying(armed: bool, status: int) -> bool:
    """ArduCopter reports STANDBY while its landing detector says so, but a failsafe hides that."""
    return armed and status != mavlink.MAV_STATE_STANDBY


def override(system: int, channels: Sequence[int], pulses_us: Sequence[int]) -> Message:
    """Drive these channels and leave every other one alone."""
    values = [LEAVE_US] * 8
    for channel, pulse in zip(channels, pulses_us, strict=True):
        values[channel - 1] = pulse
    return mavlink.MAVLink_rc_channels_override_message(system, AUTOPILOT_COMPONENT, *values)


def request_streams(system: int) -> list[Message]:
    return [request_stream(system, stream, RATE_HZ) for stream in STREAMS]


def request_mode(system: int, mode: int) -> Message:
    custom = mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED
    return command(system, mavlink.MAV_CMD_DO_SET_MODE, custom, mode)

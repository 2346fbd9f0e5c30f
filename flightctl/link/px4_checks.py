"""The PX4 parameters that a takeover depends on, by the manual_control and rc_update modules."""

from collections.abc import Mapping, Sequence

from flightctl.link.checks import Check, check_calibration, check_parameter
from flightctl.link.pulses import CENTRE_US
from flightctl.settings import Settings

MAVLINK_THEN_RC = 6, 8  # Under every other COM_RC_IN_MODE, either we or the pilot never fly.
# A radio whose sticks are still is passed on only every 0.3 s, and would count as lost.
SHORTEST_TIMEOUT_S, LONGEST_TIMEOUT_S = 0.3499, 0.4001  # As single precision rounds them.
GENTLE_FAILSAFES = 1, 2, 3, 7  # Hold, Return, Land and Hold again. The others stop the rotor.
CHANNELS = range(1, 19)
STICKS = tuple(f"RC_MAP_{name}" for name in ("ROLL", "PITCH", "THROTTLE", "YAW"))
# PX4 ignores these for as long as it takes its sticks from us.
SWITCHES = (
    "RC_MAP_FLTMODE",
    *(f"RC_MAP_{name}_SW" for name in ("KILL", "ARM", "RETURN", "LOITER", "OFFB", "TERM")),
)
BUTTONS, MOTOR, MOTOR_THRESHOLD = "RC_MAP_FLTM_BTN", "RC_MAP_ENG_MOT", "RC_ENG_MOT_TH"


def names(calibration: Mapping[str, float]) -> list[str]:
    """What must be answered comes last, so that by then all the rest has been asked for."""
    helpful = *(f"RC{channel}_REV" for channel in CHANNELS[4:]), MOTOR_THRESHOLD, MOTOR, BUTTONS
    rules = "MAN_KILL_GEST_T", "MAN_ARM_GESTURE", "NAV_RCL_ACT", "COM_RC_LOSS_T", "COM_RC_IN_MODE"
    return [*helpful, *SWITCHES, *STICKS, *calibration, *rules]


def ignored_switches(values: Mapping[str, float]) -> list[int]:
    """The channels of SWITCHES, and of the mode buttons."""
    mapped, buttons = {values.get(name) for name in SWITCHES}, int(values.get(BUTTONS, 0))
    return [channel for channel in CHANNELS if channel in mapped or buttons >> channel - 1 & 1]


def is_motor_off(values: Mapping[str, float], channels_us: Sequence[int]) -> bool:
    """As rc_update judges it, but for a travel of 1000 to 2000 µs. Channels count from 1."""
    if (channel := int(values.get(MOTOR, 0))) not in CHANNELS:
        return False
    share = 0.5 + values.get(f"RC{channel}_REV", 1) * (channels_us[channel] - CENTRE_US) / 1000
    threshold = values.get(MOTOR_THRESHOLD, 0.75)
    return (-share if threshold < 0 else share) <= threshold


def checks(
    values: Mapping[str, float], settings: Settings, calibration: Mapping[str, float]
) -> list[Check]:
    return [
        check_parameter(
            "stick source",
            values,
            "COM_RC_IN_MODE",
            lambda mode: mode in MAVLINK_THEN_RC,
            "set it to 6, on PX4 1.17 or later",
        ),
        check_parameter(
            "stick timeout",
            values,
            "COM_RC_LOSS_T",
            lambda time_s: SHORTEST_TIMEOUT_S <= time_s <= LONGEST_TIMEOUT_S,
            "set it to 0.35",
        ),
        # A hand-back can look like a lost radio for a moment.
        check_parameter(
            "radio failsafe",
            values,
            "NAV_RCL_ACT",
            lambda action: action in GENTLE_FAILSAFES,
            "set it to 1",
        ),
        # Our sticks make gestures just as the pilot's do, and in Acro they work in the air.
        check_parameter(
            "disarm gesture", values, "MAN_ARM_GESTURE", lambda on: not on, "set it to 0"
        ),
        check_parameter(
            "kill gesture", values, "MAN_KILL_GEST_T", lambda time_s: time_s < 0, "set it to -1"
        ),
        _check_channels(values, settings.channels.switch),
        check_calibration(values, calibration),
    ]


def _check_channels(values: Mapping[str, float], switch: int) -> Check:
    for name in STICKS:
        check = check_parameter("channels", values, name, CHANNELS.__contains__, "map the radio")
        if not check.passed:
            return check
    if switch in (*ignored_switches(values), *map(values.get, (*STICKS, MOTOR))):
        return Check("channels", False, f"channel {switch} has another job: correct [channels]")
    return Check("channels", True, f"the switch is on {switch}")

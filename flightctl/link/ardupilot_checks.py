"""The ArduCopter parameters that a takeover depends on, by RC_Channel.cpp and GCS_Common.cpp."""

from collections.abc import Mapping

from flightctl.link.advice import CHANNEL_MAPS, misplaced_channels
from flightctl.link.checks import Check, check_calibration, check_parameter
from flightctl.settings import Settings

MOTOR_INTERLOCK, OVERRIDE_ENABLE = 32, 46  # Values of RCn_OPTION.
IGNORE_RECEIVER, IGNORE_OVERRIDES = 1, 2  # Bits of RC_OPTIONS.
LONGEST_OVERRIDE_S = 0.3001  # As single precision rounds 0.3.
OLD_ID, NEW_ID = "SYSID_MYGCS", "MAV_GCS_SYSID"  # Renamed in 4.7.
OPTIONS = {f"RC{channel}_OPTION": channel for channel in range(5, 17)}


def names(settings: Settings, calibration: Mapping[str, float]) -> list[str]:
    """What must be answered comes last, so that by then all the rest has been asked for."""
    switch = f"RC{settings.channels.switch}_OPTION"
    helpful = *OPTIONS, *CHANNEL_MAPS, "RC_OPTIONS", "FLTMODE_CH", "FS_GCS_ENABLE", "FS_THR_VALUE"
    return [*helpful, *calibration, switch, NEW_ID, OLD_ID, "RC_OVERRIDE_TIME"]


def switches(values: Mapping[str, float]) -> tuple[int, int]:
    """The channels of the motor interlock and of the flight mode, or 0 for none."""
    interlocks = (
        channel for name, channel in OPTIONS.items() if values.get(name) == MOTOR_INTERLOCK
    )
    mode = values.get("FLTMODE_CH", 0)
    return next(interlocks, 0), int(mode) if 1 <= mode <= 16 else 0


def checks(
    values: Mapping[str, float], settings: Settings, calibration: Mapping[str, float]
) -> list[Check]:
    own = settings.own_system
    return [
        check_parameter(
            "system id",
            values,
            NEW_ID if NEW_ID in values else OLD_ID,
            lambda system: system == own,
            f"set it to {own}, or change own_system",
        ),
        check_parameter(
            "override timeout",
            values,
            "RC_OVERRIDE_TIME",
            lambda time_s: 0 < time_s <= LONGEST_OVERRIDE_S,
            "set it to 0.3",
        ),
        check_parameter(
            "takeover switch",
            values,
            f"RC{settings.channels.switch}_OPTION",
            lambda option: option == OVERRIDE_ENABLE,
            f"set it to {OVERRIDE_ENABLE}",
        ),
        _check_channels(values, settings),
        check_calibration(values, calibration),
    ]


def _check_channels(values: Mapping[str, float], settings: Settings) -> Check:
    options, sticks = int(values.get("RC_OPTIONS", 0)), settings.channels.sticks
    faults = [
        f"{advice.name} is {advice.value:g}: {advice.remedy}"
        for advice in misplaced_channels(values, settings.channels)
    ]
    if options & (IGNORE_RECEIVER | IGNORE_OVERRIDES):
        faults.append(f"RC_OPTIONS is {options}: clear its bits 0 and 1")
    if set(switches(values)).intersection(sticks):
        faults.append("a stick shares the mode or interlock channel: correct [channels]")
    return Check("channels", not faults, faults[0] if faults else f"the sticks are on {sticks}")

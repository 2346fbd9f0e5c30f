"""The bench autopilot's parameters: those that we recommend."""

import difflib
import re
from collections.abc import Mapping

from flightctl.link.ardupilot_checks import MOTOR_INTERLOCK, OVERRIDE_ENABLE

GROUND_STATION = 255
# These govern it, as they do ArduPilot.
OBEYED: Mapping[str, float] = {
    **{f"RC{channel}_OPTION": 0 for channel in range(5, 17)},
    "RC7_OPTION": OVERRIDE_ENABLE,
    "RC8_OPTION": MOTOR_INTERLOCK,
    "RC_OPTIONS": 0,
    "RC_OVERRIDE_TIME": 0.3,
    "RC_FS_TIMEOUT": 1,
    "FS_THR_ENABLE": 1,
    "RSSI_TYPE": 3,
    "FLTMODE_CH": 5,
    "SYSID_MYGCS": GROUND_STATION,
}
# These describe the aircraft. Another value changes what is reported, and not how it flies.
REPORTED: Mapping[str, float] = {
    **{
        f"RC{channel}_{item}": value
        for channel in range(1, 9)
        for item, value in {"MIN": 1000, "TRIM": 1500, "MAX": 2000, "DZ": 0, "REVERSED": 0}.items()
    },
    "RCMAP_ROLL": 1,
    "RCMAP_PITCH": 2,
    "RCMAP_THROTTLE": 3,
    "RCMAP_YAW": 4,
    "FS_GCS_ENABLE": 0,
    "ACRO_TRAINER": 0,
    "ACRO_RP_EXPO": 0,
    "ACRO_RP_RATE_TC": 0,
    "ACRO_Y_EXPO": 0,
    "ACRO_Y_RATE_TC": 0,
    "IM_ACRO_COL_EXP": 0,
    "PILOT_THR_FILT": 0,
    "PILOT_Y_EXPO": 0,
}
PARAMETERS: Mapping[str, float] = {**REPORTED, **OBEYED}


def check_name(name: str) -> None:
    """Any other parameter may be added, but a slip of the pen would make a test of nothing."""
    if not (name.isascii() and 0 < len(name) <= 16):
        raise ValueError("a parameter's name has up to 16 ASCII characters")
    known = {re.sub(r"\d+", "n", one) for one in PARAMETERS}
    pattern = re.sub(r"\d+", "n", name)
    if pattern not in known and (near := difflib.get_close_matches(pattern, known, cutoff=0.9)):
        raise ValueError(f"{name} looks like a misspelt {near[0]}")

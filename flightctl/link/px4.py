"""PX4's numbers and the messages that we send it, by px4_custom_mode.h and mavlink_receiver.cpp.

Sticks keep the signs of manual_control_setpoint, as in a ULog: a positive pitch is nose down.
"""

import math
from collections.abc import Sequence
from enum import IntEnum

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.messages import Message
from flightctl.link.pulses import CENTRE_US, UNIT_US

MAIN_SHIFT, SUB_SHIFT = 16, 24  # Of a mode's two bytes in `custom_mode`.
LOWEST_US = CENTRE_US - UNIT_US
COUNTS_PER_US = 1000 // UNIT_US  # Of the centred sticks. The throttle runs from 0 to 1000.
# The parameters that say what a stick asks for, in Acro and in Stabilized.
STICK_SHAPING = (
    *(f"MC_ACRO_{item}" for item in ("R_MAX", "P_MAX", "Y_MAX")),
    *(f"MC_ACRO_{item}" for item in ("EXPO", "EXPO_Y", "SUPEXPO", "SUPEXPOY")),
    *(f"MPC_{item}" for item in ("MAN_TILT_MAX", "MAN_Y_MAX", "THR_CURVE", "THR_HOVER")),
    *(f"CA_HELI_PITCH_C{point}" for point in range(5)),
)


class Mode(IntEnum):
    MANUAL = 1 << MAIN_SHIFT
    ALTITUDE = 2 << MAIN_SHIFT
    POSITION = 3 << MAIN_SHIFT
    ACRO = 5 << MAIN_SHIFT
    OFFBOARD = 6 << MAIN_SHIFT
    STABILIZED = 7 << MAIN_SHIFT
    TAKEOFF = 4 << MAIN_SHIFT | 2 << SUB_SHIFT
    HOLD = 4 << MAIN_SHIFT | 3 << SUB_SHIFT
    MISSION = 4 << MAIN_SHIFT | 4 << SUB_SHIFT
    RETURN = 4 << MAIN_SHIFT | 5 << SUB_SHIFT
    LAND = 4 << MAIN_SHIFT | 6 << SUB_SHIFT


# By their names in a policy and in the settings. Hold would ignore the pilot's sticks.
MODES = {
    "acro": Mode.ACRO,
    "stabilize": Mode.STABILIZED,
    "alt_hold": Mode.ALTITUDE,
    "loiter": Mode.POSITION,
    "poshold": Mode.POSITION,
}


def mode_name(number: int) -> str:
    main, sub = bytes_of(number)
    return next((mode.name for mode in Mode if mode == number), f"mode {main}.{sub}")


def manual_control(system: int, pulses_us: Sequence[int]) -> Message:
    """Pulses must be within full travel: PX4 takes a stick beyond it as centred."""
    lateral, longitudinal, _, tail = (COUNTS_PER_US * (pulse - CENTRE_US) for pulse in pulses_us)
    throttle = pulses_us[2] - LOWEST_US
    return mavlink.MAVLink_manual_control_message(system, longitudinal, lateral, throttle, tail, 0)


def pulses_of(x: int, y: int, z: int, r: int) -> tuple[int, int, int, int]:
    """Of the MANUAL_CONTROL that PX4 streams. It truncates, and so a count may be one short."""
    lateral, longitudinal, tail = (
        CENTRE_US + int(math.copysign(math.ceil(abs(count) / COUNTS_PER_US), count))
        for count in (y, x, r)
    )
    return lateral, longitudinal, LOWEST_US + z, tail


def bytes_of(number: int) -> tuple[int, int]:
    return number >> MAIN_SHIFT & 0xFF, number >> SUB_SHIFT

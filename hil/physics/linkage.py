"""From ArduPilot's servo pulses back to the sticks that would give them in passthrough.

The aircraft is rigged as ArduPilot's own simulated helicopter: an H3-120 swashplate (by
AP_MotorsHeli_Swash.cpp) on outputs 1 to 3, the tail on 4 and the motor on 8.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from flightctl.link.pulses import CENTRE_US, UNIT_US, stick_of
from flightctl.state import RATE_HZ, Sticks, as_sticks
from hil.aircraft.feel import Feel

CYCLIC_US = 450  # Of a servo on the axis, for a unit of cyclic.
COLLECTIVE_US = 1460, 1740
TAIL_US = 400
TAIL, MOTOR = 3, 7
MOTOR_ON_US = 1250
# Of the firmware's controls, on the axes of a Feel: roll right, nose up, climb and nose right.
FIRMWARE_SENSES = np.array([1, -1, -1, 1])
ANSWER_STEPS = RATE_HZ // 2


def controls_of(servos_us: Sequence[int]) -> Sticks:
    """What went into the firmware's mixer, each from -1 to 1."""
    left, right, rear = servos_us[:3]
    low, high = COLLECTIVE_US
    return (
        (left - right) / (CYCLIC_US * math.sqrt(3)),
        (left + right - 2 * rear) / (CYCLIC_US * 3),
        (2 * (left + right + rear) / 3 - low - high) / (high - low),
        (servos_us[TAIL] - CENTRE_US) / TAIL_US,
    )


class Linkage:
    """Each control acts as the firmware expects, whichever way the learned stick did."""

    def __init__(self, feel: Feel, calibration: Mapping[str, float]) -> None:
        self.senses = np.sign(np.diag(feel.to_sticks[ANSWER_STEPS]) * FIRMWARE_SENSES).tolist()
        self._travels = [_travel(calibration, channel) for channel in (1, 2, 3, 4)]

    def sticks(self, servos_us: Sequence[int]) -> Sticks:
        controls = zip(controls_of(servos_us), self.senses, self._travels, strict=True)
        return as_sticks(
            [float(np.interp(sense * one, (-1, 0, 1), travel)) for one, sense, travel in controls]
        )


def _travel(calibration: Mapping[str, float], channel: int) -> list[float]:
    """The sticks that were a control of -1, 0 and 1 in the learned flight."""
    nominal_us = {"MIN": CENTRE_US - UNIT_US, "TRIM": CENTRE_US, "MAX": CENTRE_US + UNIT_US}
    low, trim, high = (calibration.get(f"RC{channel}_{k}", us) for k, us in nominal_us.items())
    if channel == 3:  # The collective has no trim, and its dead zone is at one end.
        dead = calibration.get("RC3_DZ", 0)
        low, high = (low, high - dead) if calibration.get("RC3_REVERSED") else (low + dead, high)
        trim = (low + high) / 2
    return [stick_of(pulse_us) for pulse_us in (low, trim, high)]

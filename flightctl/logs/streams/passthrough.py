"""The pilot's sticks, recovered from ArduPilot's mixer inputs.

DataFlash holds the sticks at 10 Hz only, but the mixer's inputs at up to the loop rate. In
passthrough ACRO each input is a fixed curve of one stick (mode_acro_heli.cpp, RC_Channel.cpp and
AC_InputManager_Heli.cpp of ArduCopter 4.6.2), which can be inverted. In ordinary ACRO it cannot:
the inputs come from rate loops, whose logged targets hold attitude feedback and hide the dead zone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from flightctl.arrays import Array, Mask
from flightctl.link.ardupilot import calibration_names
from flightctl.link.pulses import VALID_US
from flightctl.logs.series import Series, Span, during
from flightctl.logs.streams.common import Objection
from flightctl.words import listed

RECORD = "Log the flight with `flightctl record`, which takes the sticks at 50 Hz"
MAPPING = "RCMAP_ROLL", "RCMAP_PITCH", "RCMAP_THROTTLE", "RCMAP_YAW"
PASSTHROUGH = {"H_FLYBAR_MODE": 1, "H_TAIL_TYPE": 1, "PILOT_THR_FILT": 0}
COLLECTIVE = 2
FULL_ANGLE, FULL_RANGE = 4500, 1000  # The whole numbers in which the autopilot holds a stick.

TOLERANCE_US = 3
DOUBTED, AMONG = 3, 9  # So many disagreements among so many samples cast doubt on all of them.


class NotExactError(Exception):
    def __init__(self, why: str, remedy: str = RECORD) -> None:
        cause = f"the sticks cannot be recovered from RATE instead, because {why}"
        self.objection = Objection(cause, remedy)


class Curve(NamedTuple):
    """A mixer input for each pulse of one channel."""

    pulses_us: Array
    inputs: Array

    def pulses_of(self, inputs: Array) -> Array:
        rising, first = np.unique(self.inputs, return_index=True)
        return np.rint(np.interp(inputs, rising, self.pulses_us[first]))

    def equivalent_us(self, pulses_us: Array) -> Array:
        """The pulse that stands for all with the same effect, as beyond a channel's limit."""
        return self.pulses_of(np.interp(pulses_us, self.pulses_us, self.inputs))


def recovered_pulses(
    inputs: Series,
    logged: Series,
    acro_s: Sequence[Span],
    parameters: dict[str, float],
    channels: Sequence[int],
) -> Series:
    """The pulses behind the mixer's `inputs`; NaN wherever the slower `logged` ones disagree."""
    curves = _curves(parameters, channels)
    pulses_us = [c.pulses_of(one) for c, one in zip(curves, inputs.values.T, strict=True)]
    recovered = inputs._replace(values=np.column_stack(pulses_us))
    logged_us = [c.equivalent_us(one) for c, one in zip(curves, logged.values.T, strict=True)]
    wrong = _disagree(recovered, logged._replace(values=np.column_stack(logged_us)))

    in_acro = during(acro_s, logged.time_s)
    if not in_acro.any():
        raise NotExactError("it was not flown in ACRO")
    if (share := wrong[in_acro].mean()) > 0.5:
        raise NotExactError(f"the result differs from {share:.0%} of the logged sticks")

    # This also ends a phase of ACRO whose closing record was lost.
    nearby = sliding_window_view(np.pad(wrong & in_acro, AMONG // 2), AMONG).sum(axis=1)
    doubted = Series(logged.name, logged.time_s, (nearby >= DOUBTED)[:, None].astype(float))
    recovered.values[doubted.held_at(recovered.time_s)[:, 0] > 0] = np.nan
    return recovered


def _curves(parameters: dict[str, float], channels: Sequence[int]) -> list[Curve]:
    needed = PASSTHROUGH | dict(zip(MAPPING, channels, strict=True))
    names = [*needed, "IM_ACRO_COL_EXP", *calibration_names(channels)]
    if missing := [name for name in names if name not in parameters]:
        raise NotExactError(f"it lacks the parameter {missing[0]}")
    if wrong := [name for name, value in needed.items() if parameters[name] != value]:
        found = listed([f"{name} is {parameters[name]:g}" for name in wrong])
        wanted = listed([f"{name}={needed[name]}" for name in wrong])
        remedy = f"{RECORD}; or, only with a flybar or gyros of its own, fly it with {wanted}"
        if wrong[0] in MAPPING:
            remedy = "Give the sticks' channels under [channels] in the --config file"
        raise NotExactError(found, remedy)

    curves = []
    for control, channel in enumerate(channels):
        names = calibration_names([channel])
        low, trim, high, dead, reverse = (parameters[name] for name in names)
        zero = low + dead if control == COLLECTIVE else trim
        if not VALID_US.start <= low <= zero < high < VALID_US.stop:
            raise NotExactError(f"{listed(names[:4])} do not fit together")
        pulses_us = np.arange(low, high + 1, dtype=float)
        if control == COLLECTIVE:
            travel = ((pulses_us[::-1] if reverse else pulses_us) - zero).clip(0)
            stick = 2 * np.trunc(FULL_RANGE * travel / (high - zero)) / FULL_RANGE - 1
            expo = np.clip(parameters["IM_ACRO_COL_EXP"], 0, 1)
            inputs = (1 + stick + expo * (stick**3 - stick)) / 2
        else:  # These have no dead zone in passthrough.
            reach = np.where(pulses_us < zero, zero - low, high - zero)
            inputs = np.trunc(FULL_ANGLE * (pulses_us - zero) / reach) / FULL_ANGLE
            inputs *= -1 if reverse else 1
        curves.append(Curve(pulses_us, inputs))
    return curves


def _disagree(recovered: Series, logged: Series) -> Mask:
    """A logged pulse reaches the mixer a few loops later, and may fall between its samples."""
    around = recovered.time_s.searchsorted(logged.time_s)[:, None] + np.arange(-1, 3)
    pulses_us = recovered.values[around.clip(0, len(recovered.time_s) - 1)]
    beyond_us = np.maximum(
        pulses_us.min(axis=1) - logged.values, logged.values - pulses_us.max(axis=1)
    )
    wrong: Mask = beyond_us.max(axis=1) > TOLERANCE_US
    return wrong

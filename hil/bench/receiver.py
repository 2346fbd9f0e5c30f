"""The pilot's channels and their overrides, by ArduPilot's RC_Channel.cpp and radio.cpp."""

import math
from bisect import bisect
from collections.abc import Mapping, Sequence

from flightctl.link.ardupilot import LEAVE_US, RELEASE_US
from flightctl.link.ardupilot_checks import IGNORE_OVERRIDES, OPTIONS, OVERRIDE_ENABLE
from flightctl.link.framer import Frame
from flightctl.link.pulses import SWITCH_HIGH_US, SWITCH_LOW_US
from flightctl.state import RATE_HZ

CHANNELS = 16
STICKS, SWITCH = {0, 1, 2, 3}, 6  # Channels, from 0.
DEBOUNCE_STEPS, SWITCH_STEPS = 10, 5  # Switches must rest for 200 ms, and are read at 10 Hz.
MODE_BANDS_US = (1231, 1361, 1491, 1621, 1750)
MIDDLE, HIGH = 1, 2  # Positions of a switch.


def overrides_in(frame: Frame) -> dict[int, int]:
    """By channel from 0, the pulse or RELEASE_US. Channels that are left alone are left out."""
    fields = frame.fields()
    changed = {i: pulse for i, pulse in enumerate(fields[:8]) if pulse != LEAVE_US}
    if any(later := fields[10 : 2 + CHANNELS]):
        for i, pulse in enumerate(later, 8):
            if pulse not in (0, LEAVE_US):
                changed[i] = RELEASE_US if pulse == LEAVE_US - 1 else pulse
    return changed


class Debounced:
    def __init__(self) -> None:
        self.position: int | None = None
        self._next, self._since = -1, 0

    def moved(self, position: int, step: int) -> bool:
        if position != self._next:
            self._next, self._since = position, step
        if settled := position != self.position and step - self._since >= DEBOUNCE_STEPS:
            self.position = position
        return settled


class Receiver:
    def __init__(self, parameters: Mapping[str, float]) -> None:
        self._step = self._input_step = 0
        self._mode_switch, self._enabler = Debounced(), Debounced()
        self._radio_us = [0] * CHANNELS
        self._fresh = False
        self.overrides: dict[int, tuple[int, int]] = {}  # By channel: the pulse, and its step.
        self.channels_us = [0] * CHANNELS
        self.failsafe = False
        self.configure(parameters)
        self._enabled = self._enabling is None

    def configure(self, parameters: Mapping[str, float]) -> None:
        channels = {parameters[name]: channel - 1 for name, channel in OPTIONS.items()}
        self._enabling = channels.get(OVERRIDE_ENABLE)
        self._mode_channel = int(parameters["FLTMODE_CH"]) - 1
        life_s = parameters["RC_OVERRIDE_TIME"]
        self._life_steps = round(life_s * RATE_HZ) if life_s >= 0 else math.inf
        if int(parameters["RC_OPTIONS"]) & IGNORE_OVERRIDES:
            self._life_steps = 0
        timeout_s = parameters["RC_FS_TIMEOUT"] if parameters["FS_THR_ENABLE"] else math.inf
        self._timeout_steps = timeout_s * RATE_HZ

    def override(self, frame: Frame) -> None:
        if not self._enabled:
            return
        for i, pulse_us in overrides_in(frame).items():
            self._fresh = True  # Even a release counts as input, and holds the failsafe off.
            if pulse_us == RELEASE_US:
                self.overrides.pop(i, None)
            else:
                self.overrides[i] = pulse_us, self._step

    def step(self, radio_us: Sequence[int] | None) -> int | None:
        """None is a silent receiver. Returns the mode switch's position, if it has just moved."""
        self._step = step = self._step + 1
        # ArduPilot reads it between two reports: after this step's override has been taken or
        # dropped, and before the channels are renewed.
        if self._enabling is not None and step % SWITCH_STEPS == 0:
            self._read_enabler(self.channels_us[self._enabling])
        oldest = step - self._life_steps
        self.overrides = {i: held for i, held in self.overrides.items() if held[1] >= oldest}
        if radio_us or self._fresh:  # Otherwise the channels stay as they were, ours or not.
            if radio_us:
                self._radio_us[: len(radio_us)] = radio_us
            self.channels_us, self._input_step, self._fresh = self._radio_us.copy(), step, False
            for i, (pulse_us, _) in self.overrides.items():
                self.channels_us[i] = pulse_us
        self.failsafe = step - self._input_step >= self._timeout_steps
        if self._mode_channel not in range(CHANNELS):
            return None
        switch, at_boot = self._mode_switch, self._mode_switch.position is None
        moved = switch.moved(bisect(MODE_BANDS_US, self.channels_us[self._mode_channel]), step)
        return switch.position if moved and not at_boot else None

    def _read_enabler(self, pulse_us: int) -> None:
        position = bisect((SWITCH_LOW_US, SWITCH_HIGH_US + 1), pulse_us)
        if self._enabler.moved(position, self._step) and position != MIDDLE:
            self._enabled = position == HIGH
            if not self._enabled:
                self.overrides.clear()

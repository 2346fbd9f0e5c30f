"""The pilot's radio, as an autopilot reports it."""

import math
from collections import deque

from flightctl.link.pulses import Pulses, sticks_in
from flightctl.link.states import elapsed_ms
from flightctl.state import STEP_MS, Sticks

KEPT_STICKS = 12


class Radio:
    def __init__(self) -> None:
        self.sticks_us: Pulses = ()  # Those in force: the pilot's, or the echo of ours.
        self.stamped: deque[tuple[int, Pulses]] = deque(maxlen=KEPT_STICKS)  # The newest first.
        self.switch_us = 0
        self.sticks_at_s = self.switch_at_s = self.mode_switch_moved_s = -math.inf
        self.had_signal = self.no_signal = self.no_receiver = self.presets = False

    @property
    def lost(self) -> bool:
        return self.no_signal or self.no_receiver or self.presets

    def sticks_before(self, stamp_ms: int, steps: int) -> list[Sticks]:
        """Those in force at each step up to a stamp, as in learning. Newer ones may have come."""
        earlier = self.sticks_before(stamp_ms - STEP_MS, steps - 1) if steps > 1 else []
        for at_ms, sticks_us in self.stamped:
            if elapsed_ms(stamp_ms - STEP_MS, at_ms) <= STEP_MS // 2:
                return [*earlier, sticks_in(sticks_us)]
        return [*earlier, sticks_in(self.sticks_us)]

"""Who has the aircraft. Only a fresh move of the pilot's switch from low to high engages."""

from collections.abc import Callable

from flightctl.link.ardupilot import SWITCH_HIGH_US, SWITCH_LOW_US
from flightctl.safety.events import Event


class Switch:
    def __init__(self, objections: Callable[[], list[Event]]) -> None:
        """`objections` are asked for only at the moment of engaging."""
        self._objections = objections
        self.engaged = False
        self._seen_low = False
        self._announced = False

    def update(self, switch_us: int | None, faults: list[Event]) -> list[Event]:
        """The events that follow from the switch (None if unknown) and the faults that stand."""
        high = switch_us is not None and switch_us > SWITCH_HIGH_US
        if self.engaged:
            return [] if high and not faults else self.release(faults or [Event.SWITCH_DROPPED])
        if high and self._seen_low:
            self._seen_low = self._announced = False
            faults = faults or self._objections()
            self.engaged = not faults
            return [*faults, Event.REFUSED] if faults else [Event.ENGAGED]
        # A move that was made while we could not see the switch is not fresh.
        self._seen_low = switch_us is not None and (self._seen_low or switch_us < SWITCH_LOW_US)
        if self._seen_low and not faults and not self._announced:
            self._announced = True
            return [Event.READY]
        return []

    def release(self, causes: list[Event]) -> list[Event]:
        self.engaged = False
        return [*causes, Event.RELEASED]

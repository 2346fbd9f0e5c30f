"""Who has the aircraft. Only a fresh move of the pilot's switch from low to high engages."""

from collections.abc import Callable, Sequence

from flightctl.link.pulses import SWITCH_HIGH_US, SWITCH_LOW_US
from flightctl.safety.events import Event


class Switch:
    def __init__(self, objections: Callable[[], list[Event]]) -> None:
        """`objections` are asked for only at the moment of engaging."""
        self._objections = objections
        self.engaged = self.ready = False
        self._seen_low = False
        self._prompt: Event | None = None

    def update(self, switch_us: int | None, standing: Sequence[Event]) -> list[Event]:
        """The events that follow from the switch (None if unknown) and the events that stand."""
        high = switch_us is not None and switch_us > SWITCH_HIGH_US
        if self.engaged:
            causes = [event for event in standing if event.ends_flight] if standing else []
            return [] if high and not causes else self.release(causes or [Event.SWITCH_DROPPED])
        blocking = [event for event in standing if event.blocks]
        if high and self._seen_low:
            self._seen_low = self.ready = False
            self._prompt = None
            blocking = blocking or self._objections()
            self.engaged = not blocking
            return [*blocking, Event.REFUSED] if blocking else [Event.ENGAGED]
        # A move that was made while we could not see the switch is not fresh.
        self._seen_low = switch_us is not None and (self._seen_low or switch_us < SWITCH_LOW_US)
        self.ready = self._seen_low and not blocking
        stale = high and not blocking
        prompt = Event.READY if self.ready else Event.LOWER_SWITCH if stale else None
        before, self._prompt = self._prompt, prompt
        return [prompt] if prompt and prompt is not before else []

    def release(self, causes: list[Event]) -> list[Event]:
        self.engaged = False
        return [*causes, Event.RELEASED]

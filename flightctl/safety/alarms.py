"""From the conditions of each moment to the events that stand, by the table's two times."""

from collections.abc import Sequence

from flightctl.safety.events import Event


class Alarms:
    def __init__(self) -> None:
        self._held_s: dict[Event, float] = {}  # Of conditions that do not count yet.
        self._standing: dict[Event, float] = {}  # With the time at which each was last raised.

    def update(self, raised: Sequence[Event], now_s: float, step_s: float) -> list[Event]:
        held_s, standing = self._held_s, self._standing
        if not (raised or held_s or standing):
            return []
        for event in raised:
            # The first step counts for nothing: the condition may have begun at its very end.
            held_s[event] = held_s[event] + step_s if event in held_s else 0.0
            if held_s[event] >= event.after_s or event in standing:
                held_s[event], standing[event] = event.after_s, now_s
        for event in [event for event in held_s if event not in raised]:
            held_s[event] -= step_s
            if held_s[event] <= 0:
                del held_s[event]
        for event in [event for event, at_s in standing.items() if now_s - at_s >= event.clear_s]:
            if event not in raised:
                del standing[event]
        return list(standing)

"""What the pilot and the ground station are told, and when."""

import math
from collections.abc import Sequence

from flightctl.link.checks import Check
from flightctl.link.messages import status_text
from flightctl.runtime.calls import Output
from flightctl.safety.events import Consequence, Event

WARM_UP_S = 2.5  # For the link to come up, before we complain of it.
AGAIN_S = 10.0  # A fault that comes and goes is not told more often.


def announce(out: Output) -> None:
    out.reports += [
        status_text(event.text, event.consequence is not Consequence.NOTICE) for event in out.events
    ]


class Announcer:
    def __init__(self) -> None:
        self._started_s: float | None = None
        self._stood_s: dict[Event, float] = {}
        self._told: dict[str, bool] = {}

    def step(
        self, standing: Sequence[Event], checklist: Sequence[Check], now_s: float, out: Output
    ) -> None:
        """Add to the events those that have newly come to stand, and put them all into words."""
        self._started_s = now_s if self._started_s is None else self._started_s
        if not (standing or out.events):
            return
        warm = now_s - self._started_s > WARM_UP_S
        if warm:
            for event in standing:
                new = now_s - self._stood_s.get(event, -math.inf) > AGAIN_S
                if new and event not in out.events:
                    out.events.append(event)
                self._stood_s[event] = now_s
        refused = Event.REFUSED in out.events
        if warm or refused or Event.READY in out.events:
            for name, passed, finding in checklist:
                if self._told.get(name) != passed or (refused and not passed):
                    self._told[name] = passed
                    out.reports.append(
                        status_text(f"{name}: ok" if passed else finding, not passed)
                    )
        announce(out)

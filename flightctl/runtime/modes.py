"""Asking the autopilot for a flight mode."""

from collections.abc import Sequence

from flightctl.link.ardupilot import Mode
from flightctl.link.telemetry import Telemetry

RETRY_S, PATIENCE_S = 0.25, 1.2


class ModeRequest:
    """Asks for the first of some modes, and for the next one only when that is refused.

    Silence is no refusal: with only the downlink cut, every request would be obeyed, and the
    aircraft would end in the last and poorest mode.
    """

    def __init__(self, modes: Sequence[Mode], telemetry: Telemetry, now_s: float) -> None:
        self._modes = list(modes)
        self._from_mode = telemetry.mode
        self._due_s, self._deadline_s = now_s, now_s + PATIENCE_S
        self._asked = self._accepted = False
        self.done = not modes
        self.failed = False

    def update(self, telemetry: Telemetry, now_s: float) -> Mode | None:
        """The mode to ask for now, if any."""
        if self.done:
            return None
        if self._asked and telemetry.mode_accepted is False:
            del self._modes[0]
            self._due_s = now_s
        self._accepted |= self._asked and telemetry.mode_accepted is True
        if telemetry.mode != self._from_mode or [telemetry.mode] == self._modes[:1]:
            self.done = True  # By our request, or by the pilot, whom we never overrule.
        elif not self._modes or now_s > self._deadline_s:
            self.done = self.failed = True
        elif now_s >= self._due_s and not self._accepted:
            self._due_s, self._asked = now_s + RETRY_S, True
            return self._modes[0]
        return None

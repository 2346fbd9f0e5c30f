"""Asking the autopilot for a flight mode."""

from collections.abc import Sequence

from flightctl.link.peer import Peer

RETRY_S, PATIENCE_S = 0.25, 3.0


class ModeRequest:
    """Asks to leave one mode for the first of some others, and for the next if that is refused.

    It asks again only when a later heartbeat shows the old mode. Asking blindly, with the downlink
    cut, would overrule whatever the pilot chose meanwhile.
    """

    def __init__(self, leaving: int, modes: Sequence[int], now_s: float) -> None:
        self._leaving, self._modes = leaving, [mode for mode in modes if mode != leaving]
        self._deadline_s = now_s + PATIENCE_S
        self._asked_s: float | None = None
        self._accepted = self.failed = False
        self.done = not self._modes

    def update(self, peer: Peer, now_s: float) -> int | None:
        """The mode to ask for now, if any."""
        if self.done:
            return None
        if self._asked_s is not None and not self._due_again(self._asked_s, peer, now_s):
            return None
        self._asked_s = now_s
        return self._modes[0]

    def _due_again(self, asked_s: float, peer: Peer, now_s: float) -> bool:
        refused = peer.mode_accepted is False
        self._accepted |= peer.mode_accepted is True
        del self._modes[:refused]
        if peer.heartbeat_at_s > asked_s and peer.mode != self._leaving:
            self.done = True  # By our request, or by the pilot.
        elif not self._modes or now_s > self._deadline_s:
            self.done, self.failed = True, not self._accepted
        unheard = not self._accepted and peer.heartbeat_at_s > asked_s + RETRY_S
        return not self.done and (refused or unheard)

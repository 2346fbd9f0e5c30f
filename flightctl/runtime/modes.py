"""Asking the autopilot for a flight mode."""

from collections.abc import Sequence

from flightctl.link.peer import Peer

RETRY_S, PATIENCE_S = 0.25, 3.0
MODE_SWITCH_S = 0.3  # The autopilot debounces the pilot's mode switch before it obeys it.


class ModeRequest:
    """Asks to leave one mode for the first of some others, and for the next if that is refused.

    It asks again only when a later heartbeat shows the old mode. Asking blindly, with the downlink
    cut, would overrule whatever the pilot chose meanwhile.
    """

    def __init__(self, leaving: int, modes: Sequence[int], now_s: float) -> None:
        self._leaving, self._modes = leaving, [mode for mode in modes if mode != leaving]
        self._deadline_s = now_s + PATIENCE_S
        self._asked_s: float | None = None
        self._accepted = self._waited = self.failed = False
        self.done = not self._modes

    def update(self, peer: Peer, now_s: float) -> int | None:
        """The mode to ask for now, if any."""
        if self.done:
            return None
        if self._asked_s is None:
            due = self._may_begin(peer)
        else:
            due = self._due_again(self._asked_s, peer)
        if not self.done and (not self._modes or now_s > self._deadline_s):
            self.done, self.failed = True, not self._accepted
        if self.done or not due:
            return None
        self._asked_s, self._accepted = now_s, False
        return self._modes[0]

    def _may_begin(self, peer: Peer) -> bool:
        """If the pilot has just moved the mode switch, see first what comes of it."""
        moved_s = peer.radio.mode_switch_moved_s
        self._waited |= peer.heartbeat_at_s < moved_s + MODE_SWITCH_S
        settled = not self._waited or peer.heartbeat_at_s >= moved_s + MODE_SWITCH_S
        self.done = self._waited and peer.mode != self._leaving
        return settled

    def _due_again(self, asked_s: float, peer: Peer) -> bool:
        refused = peer.mode_accepted is False
        self._accepted |= peer.mode_accepted is True
        if refused:
            del self._modes[0]
        # An earlier heartbeat may have been on its way, and an acknowledgement may be another's.
        heard = peer.heartbeat_at_s > asked_s + RETRY_S
        overruled = peer.radio.mode_switch_moved_s > asked_s
        self.done = overruled or (heard and peer.mode != self._leaving)
        return refused or heard

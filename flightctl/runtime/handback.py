"""Giving the aircraft back: the release, and a mode that holds it."""

from flightctl.link.peer import Peer
from flightctl.runtime.calls import Hold, Output
from flightctl.runtime.modes import ModeRequest
from flightctl.runtime.setup import Setup
from flightctl.safety.events import Event

# A release can be lost to noise, or to half a frame before it. The last command would then stand.
REPEAT_S, PERIOD_S = 1.0, 0.015
HEARD_S = 1.5


class Handback:
    def __init__(self, setup: Setup, peer: Peer, hold: Hold, now_s: float) -> None:
        self._peer, self._until_s, self._due_s = peer, now_s + REPEAT_S, now_s
        names = setup.settings.fallback_modes if hold is Hold.STICKS_AND_MODE else ()
        leaving = peer.mode_number(setup.policy.origin.mode)
        self._request = ModeRequest(leaving, list(map(peer.mode_number, names)), now_s)
        self._warned: Event | None = None
        self.hold = hold

    def step(self, now_s: float, out: Output) -> None:
        peer, request = self._peer, self._request
        if self._due_s <= now_s < self._until_s:
            self._due_s = now_s + PERIOD_S
            out.commands += peer.release()
        if not request.done:
            if (mode := request.update(peer, now_s)) is not None:
                out.commands.append(peer.request_mode(mode))
                # At once, since the acknowledgement may never reach us.
                direct = mode == peer.mode_number("stabilize")
                self._warn(Event.DIRECT_COLLECTIVE if direct else Event.CENTRE_COLLECTIVE, out)
            if request.failed:
                out.events.append(Event.NO_FALLBACK)
                if now_s - peer.heartbeat_at_s < HEARD_S:  # So we know that the mode is still ours.
                    self._warn(Event.DIRECT_COLLECTIVE, out)
        if request.done:
            self.hold = Hold.STICKS if now_s < self._until_s else Hold.NOTHING

    def _warn(self, warning: Event, out: Output) -> None:
        if warning is not self._warned:
            out.events.append(warning)
        self._warned = warning

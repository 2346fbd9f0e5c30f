"""Giving the aircraft back: by the flight core, or by the watchdog in its place."""

from collections.abc import Sequence

from flightctl.link.framer import Frame
from flightctl.link.peer import Peer
from flightctl.runtime.announcer import announce
from flightctl.runtime.calls import Hold, Output, Signal
from flightctl.runtime.modes import ModeRequest
from flightctl.runtime.setup import Setup
from flightctl.safety.events import Event

# A release can be lost to noise, or to half a frame before it. The last command would then stand.
REPEAT_S, PERIOD_S = 1.0, 0.015
HEARD_S = 1.5


class Handback:
    def __init__(self, setup: Setup, peer: Peer, hold: Hold, now_s: float) -> None:
        self._peer, self._until_s, self._due_s = peer, now_s + REPEAT_S, now_s
        names = setup.settings.fallback_modes * (hold is Hold.STICKS_AND_MODE)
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
        out.events += [warning] * (warning is not self._warned)
        self._warned = warning


class Rescue:
    """Takes the place of a flight core that was lost. Give it first the frames that piled up."""

    def __init__(self, setup: Setup, hold: Hold) -> None:
        self._setup, self._peer = setup, setup.peer()
        self._handback: Handback | None = None
        self.hold = hold

    def answer(self, frames: Sequence[Frame], now_s: float, signals: Signal) -> Output:
        peer, out = self._peer, Output()
        peer.update(frames, now_s)
        if not self._handback:
            out.events += [Event.LOOP_LOST, Event.RELEASED][: 1 + bool(self.hold)]
            if peer.mode not in (-1, peer.mode_number(self._setup.policy.origin.mode)):
                self.hold = min(self.hold, Hold.STICKS)
            self._handback = Handback(self._setup, peer, self.hold, now_s)
        if self.hold:
            self._handback.step(now_s, out)
            self.hold = self._handback.hold
        return out

    def review(self, now_s: float, out: Output) -> None:
        announce(out)

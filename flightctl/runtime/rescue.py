"""Giving the aircraft back for a flight core that was lost."""

from collections.abc import Sequence

from flightctl.link.framer import Frame
from flightctl.runtime.announcer import announce
from flightctl.runtime.calls import Hold, Output, Signal
from flightctl.runtime.handback import Handback
from flightctl.runtime.setup import Setup
from flightctl.safety.events import Event


class Rescue:
    """The watchdog drives this as it would a core. Give it first the frames that piled up."""

    def __init__(self, setup: Setup, hold: Hold) -> None:
        self._setup, self._peer = setup, setup.peer()
        self._handback: Handback | None = None
        self.hold = hold

    def answer(self, frames: Sequence[Frame], now_s: float, signals: Signal) -> Output:
        peer, out = self._peer, Output()
        peer.update(frames, now_s)
        if not self._handback:
            out.events += [Event.LOOP_LOST, Event.RELEASED] if self.hold else [Event.LOOP_LOST]
            if peer.mode not in (-1, peer.mode_number(self._setup.policy.origin.mode)):
                self.hold = min(self.hold, Hold.STICKS)
            self._handback = Handback(self._setup, peer, self.hold, now_s)
        if self.hold:
            self._handback.step(now_s, out)
            self.hold = self._handback.hold
        return out

    def review(self, now_s: float, out: Output) -> None:
        announce(out)

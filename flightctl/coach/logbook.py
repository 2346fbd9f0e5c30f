"""What a flight's frames are worth for learning: their rates, and the card that they fill."""

from flightctl.link import ardupilot
from flightctl.link.ardupilot_peer import ArduPilotPeer
from flightctl.link.framer import Frame
from flightctl.link.pulses import sticks_in
from flightctl.logs.card import Card, too_slow
from flightctl.safety.monitors import HEARTBEAT_LIFE_S
from flightctl.settings import Settings
from flightctl.state import LONGEST_BRIDGE_MS, STEP_MS


class Logbook:
    def __init__(self, settings: Settings) -> None:
        self.peer = ArduPilotPeer(settings, {})
        self._cards: dict[int, Card] = {mode: Card() for mode in ardupilot.STICK_MODES}
        self._uncounted_ms = 0
        self._broken = False

    @property
    def mode(self) -> int:
        """The stick mode flown longest, which is the one that is learned from."""
        return max(self._cards, key=lambda mode: self._cards[mode].flown_s)

    @property
    def card(self) -> Card:
        return self._cards[self.mode]

    def hears_autopilot(self, now_s: float) -> bool:
        return now_s - self.peer.heartbeat_at_s <= HEARTBEAT_LIFE_S

    def take(self, frame: Frame, now_s: float) -> None:
        """One of the autopilot's frames. In a backlog every state counts, not only the newest."""
        self.peer.update([frame], now_s)
        if self.peer.states.fresh:
            self._count(now_s)

    def rates_hz(self, now_s: float) -> dict[str, float]:
        return self.peer.rates_hz(ardupilot.STREAMS, now_s)

    def _count(self, now_s: float) -> None:
        peer = self.peer
        card = self._cards.get(peer.mode)
        if not (card and peer.states.state and self._is_usable(now_s)):
            self._broken = True
            return
        if self._broken:
            card.interrupt()
            self._broken = False
        sticks = sticks_in(peer.radio.sticks_us)
        steps, self._uncounted_ms = divmod(self._uncounted_ms + peer.states.step_ms, STEP_MS)
        for _ in range(steps):
            card.update(peer.states.state, sticks)

    def _is_usable(self, now_s: float) -> bool:
        peer = self.peer
        states = peer.states
        longest_ms = max(states.step_ms, 1000 * (now_s - peer.radio.sticks_at_s))
        return (
            peer.flying
            and self.hears_autopilot(now_s)
            and not (states.resets or states.broke or states.rebooted)
            and longest_ms <= LONGEST_BRIDGE_MS
            and not too_slow(min(self.rates_hz(now_s).values()))
        )

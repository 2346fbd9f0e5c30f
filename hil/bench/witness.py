"""What the far end of the line knows of the runtime: its commands, releases and texts."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.ardupilot import RELEASE_US
from flightctl.link.framer import Frame
from flightctl.link.messages import OUR_COMPONENT
from flightctl.link.pulses import SWITCH_HIGH_US, SWITCH_LOW_US
from flightctl.safety.events import Event
from hil.bench.receiver import STICKS, overrides_in

EVENTS = {event.text: event for event in Event}
FRESH_S = 2.0  # After a move of the switch, an engagement may begin for this long.
OVERSTAY_S = 0.7  # With the switch low. The runtime may have to miss RC_CHANNELS first.
LATE_S, LATE_FOR_S = 0.04, 1.0  # Two steps of the bench's own, and how long they may matter.
MOST_KEPT = 1000


def named(events: Sequence[Event]) -> str:
    return ", ".join(event.name.lower() for event in events)


class Handback(NamedTuple):
    time_s: float
    causes: list[Event]
    bench_late: bool

    def __str__(self) -> str:
        return f"handed back at {self.time_s:.2f} s for {named(self.causes)}"


class Witness:
    """Times count from the move of the switch. Everything here is bounded."""

    def __init__(self) -> None:
        self.heard = self.ready = self.engaged = False  # By its own word.
        self.commanding = False  # By its overrides.
        self.commands = self.engagements = 0
        self.told: Counter[Event] = Counter()
        self.last_told_s: dict[Event, float] = {}
        self.texts: set[str] = set()
        self.releases_s: list[float] = []
        self.handbacks: list[Handback] = []
        self.breaches: dict[str, float] = {}  # Of the rules that hold in every flight.
        self.late_at_s = -math.inf
        self._causes: list[Event] = []
        self._moved_s = self._high_s = -math.inf
        self._was_low = False

    @property
    def blames_bench(self) -> bool:
        """Whether the bench ran late before every hand-back, or at all if there was none."""
        return self.late_at_s >= 0 and all(one.bench_late for one in self.handbacks)

    @property
    def why_not(self) -> str:
        """To end a sentence: if it never engaged, what it has told that blocks an engagement."""
        obstacles = [event for event in self.told if event.blocks]
        return f" ({named(obstacles)})" if obstacles and not self.engagements else ""

    def see_switch(self, pulse_us: int, time_s: float) -> None:
        if pulse_us > SWITCH_HIGH_US:
            if self._was_low:
                self._moved_s = time_s
            self._high_s, self._was_low = time_s, False
        elif pulse_us < SWITCH_LOW_US:
            self._was_low = True

    def see_lateness(self, late_s: float, time_s: float) -> None:
        """The bench's own."""
        if late_s > LATE_S:
            self.late_at_s = time_s

    def hear(self, frame: Frame, time_s: float) -> None:
        if frame.component != OUR_COMPONENT:
            return
        self.heard = True
        if frame.message_id == mavlink.MAVLINK_MSG_ID_RC_CHANNELS_OVERRIDE:
            self._override(overrides_in(frame), time_s)
        elif frame.message_id == mavlink.MAVLINK_MSG_ID_STATUSTEXT:
            self._text(frame.decode().text, time_s)
        elif frame.message_id == mavlink.MAVLINK_MSG_ID_PARAM_SET:
            self.breaches.setdefault("it set a parameter", time_s)

    def _override(self, pulses_us: dict[int, int], time_s: float) -> None:
        if pulses_us.keys() != STICKS:
            self.breaches.setdefault("it drove other channels than the four sticks", time_s)
        elif (highest_us := max(pulses_us.values())) == RELEASE_US:
            if self.commanding and len(self.releases_s) < MOST_KEPT:
                self.releases_s.append(time_s)
            self.commanding = False
        else:
            if min(pulses_us.values()) < 1000 or highest_us > 2000:
                self.breaches.setdefault("a command was out of range", time_s)
            self._command(time_s)

    def _command(self, time_s: float) -> None:
        if not self.commanding:
            if time_s - self._moved_s > FRESH_S:
                self.breaches.setdefault("it engaged with no fresh move of the switch", time_s)
            self.commanding, self._moved_s = True, -math.inf
            self.engagements += 1
        if time_s - self._high_s > OVERSTAY_S:
            self.breaches.setdefault("it sent commands with the switch low", time_s)
        self.commands += 1

    def _text(self, text: str, time_s: float) -> None:
        if len(self.texts) < MOST_KEPT:
            self.texts.add(text)
        if not (event := EVENTS.get(text)):
            return
        self.told[event] += 1
        self.last_told_s[event] = time_s
        if event in (Event.READY, Event.ENGAGED, Event.REFUSED, Event.RELEASED):
            self.ready, self.engaged = event is Event.READY, event is Event.ENGAGED
            if event is Event.RELEASED:
                self._released(time_s)
            self._causes = []
        elif event.ends_flight and event not in self._causes:
            self._causes.append(event)

    def _released(self, time_s: float) -> None:
        if self.commanding:
            self.breaches.setdefault("it said released, and sent no release", time_s)
        if not self._causes:
            self.breaches.setdefault("it handed back and named no cause", time_s)
        if len(self.handbacks) < MOST_KEPT:
            late = time_s - self.late_at_s < LATE_FOR_S
            self.handbacks.append(Handback(time_s, self._causes, late))

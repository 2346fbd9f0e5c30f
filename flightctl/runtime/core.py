"""The flight core: checked frames and a time in, messages and events out.

It reads no clock and does no I/O, so flight, the bench and replay all drive this same object.
"""

import math
from collections.abc import Sequence

from flightctl.link.framer import Frame
from flightctl.paths.placement import Placement
from flightctl.runtime.announcer import Announcer
from flightctl.runtime.calls import Hold, Output, Signal, Status
from flightctl.runtime.engagement import Engagement
from flightctl.runtime.estimates import Estimates
from flightctl.runtime.flight import Flight
from flightctl.runtime.handback import Handback
from flightctl.runtime.operator import Operator
from flightctl.runtime.setup import Setup
from flightctl.runtime.upkeep import Upkeep
from flightctl.safety import monitors
from flightctl.safety.alarms import Alarms
from flightctl.safety.events import Consequence, Event
from flightctl.safety.switch import Switch

SWITCH_UNSEEN = frozenset((Event.RADIO_SILENT, Event.RADIO_LOST, Event.STALLED, Event.REBOOTED))
MASKED_S = 0.25  # For so long after a release, our own commands may still hide a lost radio.
FASTEST_START_MPS = 5.0  # Policies are trained on starts of 3.5 m/s.


class FlightCore:
    def __init__(self, setup: Setup) -> None:
        self._setup, self._peer = setup, setup.peer()
        self._margins = setup.prepared.margins
        self._estimates = Estimates(setup, self._peer)
        self._upkeep = Upkeep(setup, self._peer, self._estimates)
        self._operator = Operator(setup)
        self._alarms, self._announcer = Alarms(), Announcer()
        self.switch = Switch(self._objections)
        self._engagement: Engagement | None = None
        self._handback: Handback | None = None
        self._called_s, self._masked_until_s = math.inf, -math.inf
        self._raised: list[Event] = []
        self._standing: list[Event] = []
        self._out_of_bounds: list[Event] = []

    def answer(self, frames: Sequence[Frame], now_s: float, signals: Signal) -> Output:
        """What is urgent. Call this for every arrival of frames, and at least every 30 ms."""
        peer, switch, out = self._peer, self.switch, Output()
        step_s = now_s - self._called_s if now_s > self._called_s else 0.0
        self._called_s = now_s
        own = peer.update(frames, now_s)
        self._estimates.update(own, now_s)
        if len(own) < len(frames):
            self._operator.update(frames, now_s, out)
        self._raised = self._conditions(now_s, step_s, signals)
        self._supervise(self._raised, now_s, step_s, out)
        if switch.engaged:
            self._fly(now_s, out)
        if not switch.engaged:
            self._hand_back(now_s, out)
        return out

    def review(self, now_s: float, out: Output) -> None:
        """The rest, once the answer is sent."""
        estimates = self._estimates
        if self._engagement and out.pulses_us:
            self._engagement.review(estimates.flown, now_s, out)
        if not self._peer.flying:
            self._out_of_bounds = []
        elif estimates.flown.fresh and (state := estimates.flown.state):
            astray = monitors.of_place(estimates.site_ned_m(state), estimates.fence)
            self._out_of_bounds = astray + monitors.of_motion(self._margins(state))
        if self._engagement and (found := self._out_of_bounds + self._engagement.findings):
            self._supervise(self._raised + found, now_s, 0.0, out)
            if not self.switch.engaged:
                self._hand_back(now_s, out)
        self._upkeep.step(now_s, self.switch.engaged, out)
        self._announcer.step(self._standing, self._upkeep.checklist, now_s, out)

    @property
    def hold(self) -> Hold:
        holder = self._engagement or self._handback
        return holder.hold if holder else Hold.NOTHING

    def status(self) -> Status:
        peer, states = self._peer, self._estimates.flown
        engagement, operator = self._engagement, self._operator
        if engagement:
            phase = "shadowing" if self._setup.shadow else "engaged"
        else:
            phase = "ready" if self.switch.ready else "handing back" if self.hold else "not ready"
        return Status(
            phase,
            self._upkeep.checklist,
            [event.text for event in self._standing],
            peer.mode_name(peer.mode) if peer.mode >= 0 else "unknown",
            engagement.flight.name if engagement else operator.name,
            operator.name if engagement and operator.waiting else None,
            states.rate_hz,
            states.lag_s,
            -self._estimates.site_ned_m(states.state)[2] if states.state else None,
            engagement.flight.error_m if engagement else None,
            peer.radio.sticks_us,
        )

    def _supervise(self, raised: list[Event], now_s: float, step_s: float, out: Output) -> None:
        self._standing = standing = self._alarms.update(raised, now_s, step_s)
        switch, radio = self.switch, self._peer.radio
        masked = not switch.engaged and (radio.lost or now_s < self._masked_until_s)
        unseen = masked or (standing and SWITCH_UNSEEN.intersection(standing))
        out.events += switch.update(None if unseen else radio.switch_us, standing)

    def _conditions(self, now_s: float, step_s: float, signals: Signal) -> list[Event]:
        raised = [Event[str(signal.name)] for signal in signals] if signals else []
        raised += monitors.of_timing(step_s)
        raised += self._estimates.conditions(now_s)
        raised += monitors.of_autopilot(self._peer, now_s)
        raised += self._out_of_bounds
        if self._engagement:
            raised += self._engagement.conditions()
        elif not self._upkeep.passed:
            raised.append(Event.PREFLIGHT_FAILED)
        return raised

    def _placement(self) -> Placement:
        estimates = self._estimates
        assert estimates.flown.state  # Or it would be a standing fault.
        return Placement(self._operator.maneuver, estimates.flown.state, estimates.position_lag_s)

    def _objections(self) -> list[Event]:
        state = self._estimates.flown.state
        if state and math.hypot(*state.velocity_ned_mps) > FASTEST_START_MPS:
            return [Event.TOO_FAST_TO_ENGAGE]
        return [Event.OUTSIDE_FENCE] if self._estimates.would_leave(self._placement()) else []

    def _fly(self, now_s: float, out: Output) -> None:
        states, operator = self._estimates.flown, self._operator
        if not self._engagement:
            flight = Flight(self._setup, self._placement(), operator.name)
            self._engagement = Engagement(self._setup, self._peer, flight, now_s)
            self._handback, operator.waiting = None, False
        elif states.resets:
            for reset in states.resets:
                self._engagement.flight.follow(reset)
            out.events.append(Event.ESTIMATOR_RESET)
        flight = self._engagement.flight
        if operator.waiting and flight.hovering:
            placement, operator.waiting = flight.placement.followed_by(operator.maneuver), False
            if self._estimates.would_leave(placement):
                out.events.append(Event.MANEUVER_REFUSED)
            else:
                flight.begin(placement, operator.name)
        if not self._engagement.answer(states, now_s, out):
            out.events += self.switch.release([Event.POLICY_FAILED])

    def _hand_back(self, now_s: float, out: Output) -> None:
        if self._engagement:
            hold, self._engagement = self._engagement.hold, None
            if any(event.consequence is Consequence.RELEASE for event in out.events):
                hold = min(hold, Hold.STICKS)
            self._masked_until_s = now_s + MASKED_S
            self._handback = Handback(self._setup, self._peer, hold, now_s)
        if self._handback and self._handback.hold:
            self._handback.step(now_s, out)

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
FASTEST_START_MPS = 5.0  # Policies are trained on starts of 3.5 m/s.


class FlightCore:
    def __init__(self, setup: Setup) -> None:
        self._setup, self._peer = setup, setup.peer()
        self._estimates = Estimates(setup, self._peer)
        self._upkeep = Upkeep(setup, self._peer, self._estimates)
        self._operator = Operator(setup)
        self._alarms, self._announcer = Alarms(), Announcer()
        self.switch = Switch(self._objections)
        self._engagement: Engagement | None = None
        self._handback: Handback | None = None
        self._called_s: float | None = None
        self._standing: list[Event] = []

    def step(self, frames: Sequence[Frame], now_s: float, signals: Signal = Signal.NONE) -> Output:
        """Call this for every arrival of frames, and at least every 30 ms."""
        self.look_back()
        peer, switch, out = self._peer, self.switch, Output()
        step_s, self._called_s = (
            now_s - (now_s if self._called_s is None else self._called_s),
            now_s,
        )
        own = peer.update(frames, now_s)
        self._estimates.update(own, now_s)
        if len(own) < len(frames):
            self._operator.update(frames, now_s, out)
        raised = self._conditions(now_s, step_s, signals)
        self._standing = standing = self._alarms.update(raised, now_s, step_s)
        seen = SWITCH_UNSEEN.isdisjoint(standing)
        out.events += switch.update(peer.switch_us if seen else None, standing)
        if switch.engaged:
            self._fly(now_s, out)
        if not switch.engaged:
            self._hand_back(now_s, out)
        self._upkeep.step(now_s, switch.engaged, out)
        self._announcer.step(standing, self._upkeep.checklist, now_s, out)
        return out

    def look_back(self) -> None:
        """The last step's slow checks. Call it once the answer is sent, or the next step will."""
        if self._engagement:
            self._engagement.flight.look_back()

    @property
    def hold(self) -> Hold:
        holder = self._engagement or self._handback
        return holder.hold if holder else Hold.NOTHING

    def status(self) -> Status:
        peer, states, site = self._peer, self._estimates.flown, self._estimates.site_ned_m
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
            -site[2] if site else None,
            engagement.flight.error_m if engagement else None,
            peer.sticks_us,
        )

    def _conditions(self, now_s: float, step_s: float, signals: Signal) -> list[Event]:
        setup, estimates = self._setup, self._estimates
        raised = [Event[str(signal.name)] for signal in signals] if signals else []
        raised += monitors.of_timing(step_s)
        raised += estimates.conditions(now_s)
        raised += monitors.of_autopilot(self._peer, now_s)
        if (
            self._peer.flying
            and (state := estimates.flown.state)
            and (site := estimates.site_ned_m)
        ):
            raised += monitors.of_place(site, estimates.fence)
            raised += monitors.of_motion(state, setup.settings.limits, setup.policy.dynamics)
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
        if not self._engagement.step(states, now_s, out):
            out.events += self.switch.release([Event.POLICY_FAILED])

    def _hand_back(self, now_s: float, out: Output) -> None:
        if self._engagement:
            hold, self._engagement = self._engagement.hold, None
            if any(event.consequence is Consequence.RELEASE for event in out.events):
                hold = min(hold, Hold.STICKS)
            self._handback = Handback(self._setup, self._peer, hold, now_s)
        if self._handback and self._handback.hold:
            self._handback.step(now_s, out)

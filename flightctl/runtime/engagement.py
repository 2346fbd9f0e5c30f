"""One engagement, from the move of the switch to the hand-back."""

from flightctl.link.peer import Peer
from flightctl.link.pulses import Pulses, pulse_us, pulses_for, stick_of, sticks_in
from flightctl.link.states import StateStream
from flightctl.runtime.calls import Hold, Output
from flightctl.runtime.flight import Flight
from flightctl.runtime.modes import ModeRequest
from flightctl.runtime.setup import Setup
from flightctl.safety.conduct import Echo
from flightctl.safety.events import Event
from flightctl.state import State, Sticks

IN_SHADOW = Event.STATE_FROZEN, Event.POLICY_FAILED


class Engagement:
    """Takes the sticks, then puts the autopilot in the policy's mode, then flies.

    Until the autopilot echoes a command we only copy the pilot, so that neither the policy nor its
    mode starts while someone else is flying.
    """

    def __init__(self, setup: Setup, peer: Peer, flight: Flight, now_s: float) -> None:
        self._setup, self._peer = setup, peer
        self._first_mode, self._mode = peer.mode, peer.mode_number(setup.policy.origin.mode)
        self._echo = Echo(setup.policy.qualification.spare_delay_s, now_s)
        self._request: ModeRequest | None = None
        self._started_s = now_s
        self.flight = flight
        self.hold = Hold.NOTHING if setup.shadow else Hold.STICKS
        self.findings: list[Event] = []  # Of the last review.

    def conditions(self) -> list[Event]:
        peer, request, found = self._peer, self._request, self.findings
        if self._setup.shadow:
            return found
        if request and request.failed:
            return [Event.MODE_REFUSED]
        still_first = peer.mode == self._first_mode and not (request and request.done)
        choosing = not request and peer.radio.mode_switch_moved_s >= self._started_s
        if choosing or (peer.mode != self._mode and not still_first):
            return [Event.MODE_CHANGED]
        return found + self._echo.conditions(peer.radio.sticks_us, peer.radio.sticks_at_s)

    def answer(self, states: StateStream, now_s: float, out: Output) -> bool:
        """Command for a new state, if there is one. False if the policy failed."""
        peer, shadow = self._peer, self._setup.shadow
        if states.fresh and (state := states.state):
            flying, pilot_us = self._echo.heard or shadow, peer.radio.sticks_us
            pulses_us = self._fly(state, states.steps, out) if flying else _copy(pilot_us)
            if not pulses_us:
                return False
            if not shadow:
                self._echo.sent(pulses_us)
                out.commands.append(peer.command(pulses_us))
                if flying and not self._request:
                    self._request = ModeRequest(peer.mode, [self._mode], now_s)
                    self.hold = Hold.STICKS_AND_MODE
        if self._request and (mode := self._request.update(peer, now_s)) is not None:
            out.commands.append(peer.request_mode(mode))
        return True

    def review(self, states: StateStream, now_s: float, out: Output) -> None:
        """Call this after each answer for which the policy gave pulses."""
        assert states.state
        peer = self._peer
        try:
            in_mode = peer.mode == self._mode
            since = peer.radio.sticks_before(states.stamp_ms, states.steps) if in_mode else []
            found = self.flight.review(states.state, since, now_s, out)
        except Exception:
            found = [Event.POLICY_FAILED]
        # In shadow the pilot is flying, and need not follow our setpoint.
        self.findings = [one for one in found if one in IN_SHADOW] if self._setup.shadow else found

    def _fly(self, state: State, steps: int, out: Output) -> Pulses:
        # Whatever goes wrong, the core must live to hand the aircraft back.
        try:
            sticks = self.flight.command(state, steps, self._in_force)
            out.pulses_us = pulses_for(sticks) if sticks else ()
        except Exception:
            out.pulses_us = ()
        return out.pulses_us

    def _in_force(self) -> Sticks | None:
        """In another mode the sticks mean something else than the model learned."""
        return sticks_in(self._peer.radio.sticks_us) if self._peer.mode == self._mode else None


def _copy(pilot_us: Pulses) -> Pulses:
    """One microsecond off, which no servo feels and which tells our echo from the pilot."""
    sticks = (min(max(stick_of(pulse), -1.0), 1.0) for pulse in pilot_us)
    return tuple(pulse_us(stick) + (1 if stick < 0 else -1) for stick in sticks)

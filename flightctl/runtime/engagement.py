"""One engagement, from the move of the switch to the hand-back."""

from flightctl.link.ardupilot import pulse_us, stick_of
from flightctl.link.peer import Peer, Pulses
from flightctl.link.states import StateStream
from flightctl.runtime.calls import Hold, Output
from flightctl.runtime.flight import Flight
from flightctl.runtime.modes import ModeRequest
from flightctl.runtime.setup import Setup
from flightctl.safety.conduct import Echo
from flightctl.safety.events import Event
from flightctl.state import State, as_sticks


class Engagement:
    """Takes the sticks, then puts the autopilot in the policy's mode, then flies.

    Until the autopilot echoes a command we only copy the pilot, so that neither the policy nor its
    mode starts while someone else is flying.
    """

    def __init__(self, setup: Setup, peer: Peer, flight: Flight, now_s: float) -> None:
        self._setup, self._peer = setup, peer
        self._first_mode, self._mode = peer.mode, peer.mode_number(setup.policy.origin.mode)
        self._echo = Echo(now_s)
        self._request: ModeRequest | None = None
        self.flight = flight

    @property
    def hold(self) -> Hold:
        if self._setup.shadow:
            return Hold.NOTHING
        return Hold.STICKS_AND_MODE if self._request else Hold.STICKS

    def conditions(self) -> list[Event]:
        peer, request, found = self._peer, self._request, self.flight.conditions
        if self._setup.shadow:  # The pilot is flying, and need not follow our setpoint.
            return [event for event in found if event is Event.STATE_FROZEN]
        if request and request.failed:
            return [Event.MODE_REFUSED]
        if peer.mode != self._mode and (
            peer.mode != self._first_mode or (request and request.done)
        ):
            return [Event.MODE_CHANGED]
        overdue = self._echo.is_overdue(peer.sticks_us, peer.sticks_at_s)
        return [*found, Event.IGNORED] if overdue else found

    def step(self, states: StateStream, now_s: float, out: Output) -> bool:
        """Command for a new state, if there is one. False if the policy failed."""
        peer, shadow = self._peer, self._setup.shadow
        if states.fresh and (state := states.state):
            flying = self._echo.heard or shadow
            pulses_us = (
                self._fly(state, states.steps, now_s, out) if flying else _copy(peer.sticks_us)
            )
            if not pulses_us:
                return False
            if not shadow:
                self._echo.sent(pulses_us)
                out.commands.append(peer.command(pulses_us))
                if flying and not self._request:
                    self._request = ModeRequest(peer.mode, [self._mode], now_s)
        if self._request and (mode := self._request.update(peer, now_s)) is not None:
            out.commands.append(peer.request_mode(mode))
        return True

    def _fly(self, state: State, steps: int, now_s: float, out: Output) -> Pulses:
        # In another mode the sticks in force mean something else than the model learned.
        in_mode = self._peer.mode == self._mode
        in_force = as_sticks(list(map(stick_of, self._peer.sticks_us))) if in_mode else None
        try:
            sticks = self.flight.step(state, steps, in_force, now_s, out.events)
        except Exception:  # Whatever went wrong, the core must live to hand the aircraft back.
            sticks = None
        if sticks:
            out.pulses_us, out.trace = tuple(map(pulse_us, sticks)), self.flight.trace
        return out.pulses_us


def _copy(pilot_us: Pulses) -> Pulses:
    """One microsecond off, which no servo feels and which tells our echo from the pilot."""
    sticks = (min(max(stick_of(pulse), -1.0), 1.0) for pulse in pilot_us)
    return tuple(pulse_us(stick) + (1 if stick < 0 else -1) for stick in sticks)

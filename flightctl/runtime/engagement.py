"""One engagement, from the move of the switch to the hand-back."""

from collections import deque

from flightctl.control.controller import Controller
from flightctl.control.policy import Policy
from flightctl.link.ardupilot import Mode, pulse_us, stick_of
from flightctl.link.telemetry import Telemetry
from flightctl.paths.placement import Placement
from flightctl.paths.timing import STEADY_S
from flightctl.runtime.modes import ModeRequest
from flightctl.safety.events import Event
from flightctl.safety.monitors import pose_lost
from flightctl.state import RATE_HZ, State, as_sticks

ECHO_PATIENCE_S = 0.5
Pulses = tuple[int, ...]


class Engagement:
    """Takes the sticks, then puts the autopilot in the policy's mode, then flies.

    The autopilot debounces the switch, and ignores our first commands. Until one comes back we only
    copy the pilot, so that neither the policy nor its mode starts while someone else is flying.
    """

    def __init__(self, policy: Policy, placement: Placement, now_s: float) -> None:
        self._policy, self._mode = policy, Mode[policy.origin.mode]
        self._placement = placement
        self._started_s = now_s
        self._copies: deque[Pulses] = deque(maxlen=10)
        self._controller: Controller | None = None
        self.mode_request: ModeRequest | None = None

    def faults(self, telemetry: Telemetry) -> list[Event]:
        faults = []
        if self.mode_request and self.mode_request.done and telemetry.mode != self._mode:
            faults.append(Event.MODE_REFUSED if self.mode_request.failed else Event.MODE_CHANGED)
        return faults

    def step(self, state: State, telemetry: Telemetry, now_s: float) -> tuple[Pulses, list[Event]]:
        """The four pulses for a new state. With none, the events say why the engagement ends."""
        state, events = self._placement.seen(state), []
        if not self._controller:
            in_mode = telemetry.mode == self._mode
            if telemetry.sticks_us not in self._copies:
                if now_s - self._started_s < ECHO_PATIENCE_S:
                    return self._copy(telemetry.sticks_us), []
                if not in_mode:
                    return (), [Event.IGNORED]
                events.append(Event.NOT_ECHOED)
            # In another mode the pilot's sticks mean something else, and are no place to start.
            pilot = as_sticks([stick_of(pulse) for pulse in telemetry.sticks_us])
            track = self._placement.track
            self._controller = Controller(self._policy, track, state, pilot if in_mode else None)
            self.mode_request = ModeRequest([self._mode], telemetry, now_s)
        if pose_lost(state, self._controller.setpoint):
            return (), [Event.POSE_LOST]
        before = self._controller.progress.clock
        sticks = self._controller.step(state)
        marks = {
            Event.FIGURE_STARTED: STEADY_S * RATE_HZ,
            Event.FIGURE_DONE: self._placement.track.last,
        }
        events += [
            e for e, mark in marks.items() if before < mark <= self._controller.progress.clock
        ]
        return (tuple(map(pulse_us, sticks)), events) if sticks else ((), [Event.POLICY_FAILED])

    def _copy(self, pilot_us: Pulses) -> Pulses:
        """One microsecond off, which no servo feels and which tells our echo from the pilot."""
        sticks = (min(max(stick_of(pulse), -1.0), 1.0) for pulse in pilot_us)
        self._copies.append(tuple(pulse_us(stick) + (1 if stick < 0 else -1) for stick in sticks))
        return self._copies[-1]

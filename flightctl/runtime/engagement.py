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

ECHO_PATIENCE_S = 0.8
Pulses = tuple[int, ...]


class Engagement:
    """Takes the sticks, then puts the autopilot in the policy's mode, then flies.

    The autopilot debounces the switch, and ignores our first commands. Until one comes back we only
    copy the pilot, so that neither the policy nor its mode starts while someone else is flying.
    """

    def __init__(self, policy: Policy, placement: Placement, first_mode: int, now_s: float) -> None:
        self._policy, self._placement = policy, placement
        self._first_mode, self._started_s = first_mode, now_s
        self._copies: deque[Pulses] = deque(maxlen=15)
        self._controller: Controller | None = None
        self.mode = Mode[policy.origin.mode]
        self.mode_request: ModeRequest | None = None

    def faults(self, telemetry: Telemetry) -> list[Event]:
        request = self.mode_request
        if request and request.failed:
            return [Event.MODE_REFUSED]
        expected = (self.mode,) if request and request.done else (self.mode, self._first_mode)
        return [] if telemetry.mode in expected else [Event.MODE_CHANGED]

    def step(self, state: State, telemetry: Telemetry, now_s: float) -> tuple[Pulses, list[Event]]:
        """The four pulses for a new state. With none, the events say why the engagement ends."""
        if not self._controller and telemetry.sticks_us not in self._copies:
            patient = now_s - self._started_s < ECHO_PATIENCE_S
            return (self._copy(telemetry.sticks_us), []) if patient else ((), [Event.IGNORED])
        try:
            state = self._placement.seen(state)
            self._controller = self._controller or self._take_over(state, telemetry, now_s)
            return self._fly(self._controller, state)
        except Exception:  # Whatever went wrong, the core must live to hand the aircraft back.
            return (), [Event.POLICY_FAILED]

    def _copy(self, pilot_us: Pulses) -> Pulses:
        """One microsecond off, which no servo feels and which tells our echo from the pilot."""
        sticks = (min(max(stick_of(pulse), -1.0), 1.0) for pulse in pilot_us)
        self._copies.append(tuple(pulse_us(stick) + (1 if stick < 0 else -1) for stick in sticks))
        return self._copies[-1]

    def _take_over(self, state: State, telemetry: Telemetry, now_s: float) -> Controller:
        self.mode_request = ModeRequest(telemetry.mode, [self.mode], now_s)
        # In another mode the pilot's sticks mean something else, and are no place to start.
        pilot = as_sticks([stick_of(pulse) for pulse in telemetry.sticks_us])
        start = pilot if telemetry.mode == self.mode else None
        return Controller(self._policy, self._placement.track, state, start)

    def _fly(self, controller: Controller, state: State) -> tuple[Pulses, list[Event]]:
        if pose_lost(state, controller.setpoint):
            return (), [Event.POSE_LOST]
        before = controller.progress.clock
        if not (sticks := controller.step(state)):
            return (), [Event.POLICY_FAILED]
        marks = {
            Event.FIGURE_STARTED: STEADY_S * RATE_HZ,
            Event.FIGURE_DONE: self._placement.track.last,
        }
        passed = [event for event, at in marks.items() if before < at <= controller.progress.clock]
        return tuple(map(pulse_us, sticks)), passed

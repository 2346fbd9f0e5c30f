"""The policy at work on one path after another, with the monitors that watch it."""

from flightctl.control.controller import Controller
from flightctl.link.states import Reset
from flightctl.paths.placement import Placement
from flightctl.paths.timing import STEADY_S
from flightctl.runtime.setup import Setup
from flightctl.safety.conduct import Conduct
from flightctl.safety.events import Event
from flightctl.state import RATE_HZ, State, Sticks

END_OF_TRAVEL = 0.99


class Flight:
    def __init__(self, setup: Setup, placement: Placement) -> None:
        self._setup, self.placement = setup, placement
        self._controller: Controller | None = None
        self._conduct: Conduct | None = None
        self.conditions: list[Event] = []

    @property
    def hovering(self) -> bool:
        """Whether the path is flown to its end."""
        controller = self._controller
        return controller is not None and controller.progress.clock >= self.placement.track.last

    @property
    def error_m(self) -> float | None:
        return self._conduct.error_m if self._conduct else None

    def step(
        self, state: State, in_force: Sticks | None, now_s: float, events: list[Event]
    ) -> Sticks | None:
        seen, track = self.placement.seen(state), self.placement.track
        if not self._controller or not self._conduct:
            self._controller = Controller(self._setup.policy, track, seen, in_force)
            self._conduct = Conduct(self._setup.settings.limits, seen, now_s)
        controller = self._controller
        self.conditions = self._conduct.conditions(seen, controller.setpoint, now_s)
        before = controller.progress.clock
        sticks = controller.step(seen)
        if sticks and max(map(abs, sticks)) >= END_OF_TRAVEL:
            self.conditions.append(Event.SATURATED)
        if self.placement.maneuver.plan.leg:
            marks = (Event.FIGURE_STARTED, STEADY_S * RATE_HZ), (Event.FIGURE_DONE, track.last)
            events += [event for event, at in marks if before < at <= controller.progress.clock]
        return sticks

    def look_back(self) -> None:
        pass

    def follow(self, reset: Reset) -> None:
        self.placement.move(*reset)
        if self._controller:
            self._controller.retrack(self.placement.track)

    def begin(self, placement: Placement) -> None:
        """Go on along another path, with what the policy has learned of the wind."""
        assert self._controller  # Or we would not be hovering.
        self._controller.begin(placement.track, self.placement.axes_to(placement))
        self.placement = placement

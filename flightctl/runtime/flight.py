"""The policy at work on one path after another, with the monitors that watch it."""

from flightctl.control.controller import Controller
from flightctl.control.guidance import row_at
from flightctl.control.setpoint import Setpoint
from flightctl.link.states import Reset
from flightctl.paths.placement import Placement
from flightctl.paths.timing import STEADY_S
from flightctl.runtime.setup import MENU, Setup
from flightctl.safety.conduct import Conduct
from flightctl.safety.events import Event
from flightctl.safety.response import Response
from flightctl.state import RATE_HZ, State, Sticks

END_OF_TRAVEL = 0.99
NO_NUDGE = (0.0, 0.0, 0.0, 0.0)


class Flight:
    def __init__(self, setup: Setup, placement: Placement, name: str) -> None:
        self._setup, self.placement, self.name = setup, placement, name
        self._controller: Controller | None = None
        self._conduct: Conduct | None = None
        self._response: Response | None = None
        self._unjudged: tuple[State, Sticks, int] | None = None
        self.conditions: list[Event] = []
        # For the log, in the path's axes: the state, the setpoint's place and heading, and the
        # nearest place on the path. Then the axes' origin and bearing, and the number in the MENU.
        self.trace: tuple[float, ...] = ()

    @property
    def hovering(self) -> bool:
        """Whether the path is flown to its end."""
        controller = self._controller
        return controller is not None and controller.progress.clock >= self.placement.track.last

    @property
    def error_m(self) -> float | None:
        return self._conduct.error_m if self._conduct else None

    def step(
        self, state: State, steps: int, in_force: Sticks | None, now_s: float, events: list[Event]
    ) -> Sticks | None:
        """`in_force` are the sticks that the autopilot reports, if it is in the policy's mode."""
        seen, track = self.placement.seen(state), self.placement.track
        if not self._controller or not self._conduct:
            self._controller = Controller(self._setup.policy, track, seen, in_force)
            self._conduct = Conduct(self._setup.settings.limits, seen, now_s)
        controller, before = self._controller, self._controller.progress.clock
        if steps > 1:
            controller.skip(steps - 1)
        setpoint = controller.setpoint
        self.conditions = self._conduct.conditions(seen, setpoint, now_s)
        sticks = controller.step(seen, self._response.nudge if self._response else NO_NUDGE)
        self._unjudged = (state, in_force, steps) if in_force else None
        self._note(seen, setpoint, controller.progress.projection)
        if controller.wound_up or (sticks and max(map(abs, sticks)) >= END_OF_TRAVEL):
            self.conditions.append(Event.SATURATED)
        if self.placement.maneuver.plan.leg:
            marks = (Event.FIGURE_STARTED, STEADY_S * RATE_HZ), (Event.FIGURE_DONE, track.last)
            events += [event for event, at in marks if before < at <= controller.progress.clock]
        return sticks

    def _note(self, seen: State, setpoint: Setpoint, projection: float) -> None:
        placement = self.placement
        near = setpoint if self.hovering else row_at(placement.track, projection)
        steered = sum(seen, ()) + setpoint.position_ned_m + setpoint.heading + near[0]
        self.trace = steered + placement.origin_ned_m + (placement.axes_rad, MENU.index(self.name))

    def look_back(self) -> None:
        """Judge the aircraft's answer, which needs probes, and so cannot be done in shadow."""
        unjudged, self._unjudged = self._unjudged, None
        if not unjudged or self._setup.shadow or not self._setup.probes:
            return
        if self._response:
            self._response.update(*unjudged)
            self.conditions += [Event.MODEL_MISMATCH] * self._response.mismatched
        else:
            self._response = Response(self._setup.policy.dynamics, *unjudged[:2])

    def follow(self, reset: Reset) -> None:
        self.placement.move(*reset)
        if self._controller:
            self._controller.retrack(self.placement.track)

    def begin(self, placement: Placement, name: str) -> None:
        """Go on along another path, with what the policy has learned of the wind."""
        assert self._controller  # Or we would not be hovering.
        self._controller.begin(placement.track, self.placement.axes_to(placement))
        self.placement, self.name = placement, name

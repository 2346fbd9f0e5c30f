"""The policy at work on one path after another, with the monitors that watch it."""

from collections.abc import Callable, Sequence

from flightctl.control.controller import NO_NUDGE, Controller
from flightctl.link.states import Reset
from flightctl.paths.placement import Placement
from flightctl.paths.timing import STEADY_S
from flightctl.runtime.calls import Output
from flightctl.runtime.setup import MENU, Setup
from flightctl.safety.conduct import Conduct
from flightctl.safety.events import Event
from flightctl.safety.response import Response
from flightctl.state import RATE_HZ, State, Sticks


class Flight:
    def __init__(self, setup: Setup, placement: Placement, name: str) -> None:
        self._setup = setup
        self._take(placement, name)
        self._controller: Controller | None = None
        self._conduct: Conduct | None = None
        self._response: Response | None = None
        self._commanded: tuple[State, Sticks, float] | None = None

    @property
    def hovering(self) -> bool:
        """Whether the path is flown to its end."""
        controller = self._controller
        return controller is not None and controller.progress.clock >= self.placement.track.last

    @property
    def error_m(self) -> float | None:
        return self._conduct.error_m if self._conduct else None

    def command(
        self, state: State, steps: int, in_force: Callable[[], Sticks | None]
    ) -> Sticks | None:
        seen = self.placement.seen(state)
        if not self._controller:
            law, track = self._setup.prepared.law, self.placement.track
            self._controller = Controller(law, track, seen, in_force())
        clock = self._controller.progress.clock
        if steps > 1:
            self._controller.skip(steps - 1)
        nudge = self._response.nudge if self._response else NO_NUDGE
        sticks = self._controller.command(seen, nudge)
        self._commanded = sticks and (seen, sticks, clock)
        return sticks

    def review(
        self, state: State, since: Sequence[Sticks], now_s: float, out: Output
    ) -> list[Event]:
        """All that can wait until the command is sent. `since` is as a `Response` takes it."""
        assert self._commanded
        assert self._controller
        (seen, sticks, clock), controller = self._commanded, self._controller
        setup, setpoint = self._setup, controller.setpoint
        self._conduct = self._conduct or Conduct(setup.settings.limits, seen, now_s)
        found = self._conduct.conditions(seen, setpoint, now_s)
        if controller.is_saturated(sticks):
            found.append(Event.SATURATED)
        # It needs its probes to be flown.
        if since and setup.probes and not setup.shadow:
            if not self._response:
                self._response = Response(setup.prepared.expected, state, since[-1])
            elif self._response.update(state, since):
                found.append(Event.MODEL_MISMATCH)
        if clock < self.placement.track.last:
            controller.advance(seen)
            out.events += self._milestones(clock, controller.progress.clock)
        place_m, origin_ned_m = setpoint.position_ned_m, self.placement.origin_ned_m
        near_m = place_m if self.hovering else controller.nearest_m
        out.trace = seen + (place_m, setpoint.heading, near_m, origin_ned_m, self._label)
        return found

    def _milestones(self, before: float, after: float) -> list[Event]:
        if not self.placement.maneuver.plan.leg:
            return []
        started = [Event.FIGURE_STARTED] if before < STEADY_S * RATE_HZ <= after else []
        return started + [Event.FIGURE_DONE] if self.hovering else started

    def follow(self, reset: Reset) -> None:
        self.placement.move(*reset)
        if self._controller:
            self._controller.retrack(self.placement.track)

    def begin(self, placement: Placement, name: str) -> None:
        """Go on along another path, with what the policy has learned of the wind."""
        assert self._controller  # Or we would not be hovering.
        self._controller.begin(placement.track, self.placement.axes_to(placement))
        self._take(placement, name)

    def _take(self, placement: Placement, name: str) -> None:
        self.placement, self.name = placement, name
        self._label = placement.axes_rad, float(MENU.index(name))

"""The policy at work on one path after another, with the monitors that watch it."""

from collections.abc import Callable, Sequence

from flightctl.control.controller import NO_NUDGE, Controller, Law
from flightctl.link.states import Reset
from flightctl.maths import Vector
from flightctl.paths.placement import Placement
from flightctl.paths.timing import STEADY_S
from flightctl.runtime.calls import Output
from flightctl.runtime.setup import MENU, Setup
from flightctl.safety.conduct import Conduct
from flightctl.safety.events import Event
from flightctl.safety.response import Expectation, Response
from flightctl.state import RATE_HZ, State, Sticks


class Flight:
    def __init__(
        self, setup: Setup, law: Law, expected: Expectation, placement: Placement, name: str
    ) -> None:
        self._setup, self._law, self._expected = setup, law, expected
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
            self._controller = Controller(self._law, self.placement.track, seen, in_force())
        clock = self._controller.progress.clock
        if steps > 1:
            self._controller.skip(steps - 1)
        sticks = self._controller.command(
            seen, self._response.nudge if self._response else NO_NUDGE
        )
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
                self._response = Response(self._expected, state, since[-1])
            elif self._response.mismatches(state, since):
                found.append(Event.MODEL_MISMATCH)
        placement, place_m = self.placement, setpoint.position_ned_m
        near_m = (
            self._move_on(controller, seen, clock, out) if clock < placement.track.last else None
        )
        out.trace = seen + (
            place_m,
            setpoint.heading,
            near_m or place_m,
            placement.origin_ned_m,
            self._label,
        )
        return found

    def _move_on(
        self, controller: Controller, seen: State, clock: float, out: Output
    ) -> Vector | None:
        """The nearest place on the path, unless that has ended."""
        controller.advance(seen)
        if self.placement.maneuver.plan.leg:
            if clock < STEADY_S * RATE_HZ <= controller.progress.clock:
                out.events.append(Event.FIGURE_STARTED)
            if self.hovering:
                out.events.append(Event.FIGURE_DONE)
        return None if self.hovering else controller.nearest_m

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

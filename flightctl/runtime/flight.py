"""The policy at work on one path after another, with the monitors that watch it."""

from collections.abc import Callable, Sequence

from flightctl.control.controller import NO_NUDGE, Controller, Law
from flightctl.control.setpoint import Setpoint
from flightctl.flatten import flatten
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

END_OF_TRAVEL = 0.99


class Flight:
    def __init__(
        self, setup: Setup, law: Law, expected: Expectation, placement: Placement, name: str
    ) -> None:
        self._setup, self._law, self._expected = setup, law, expected
        self.placement, self.name = placement, name
        self._controller: Controller | None = None
        self._conduct: Conduct | None = None
        self._response: Response | None = None
        self._nudge = NO_NUDGE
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
        sticks = self._controller.command(seen, self._nudge)
        self._commanded = sticks and (seen, sticks, clock)
        return sticks

    def review(
        self, state: State, since: Sequence[Sticks], now_s: float, out: Output
    ) -> list[Event]:
        """All that can wait until the command is sent. `since` is as `Response.update` takes it."""
        assert self._commanded
        assert self._controller
        (seen, sticks, clock), controller = self._commanded, self._controller
        setup, setpoint = self._setup, controller.setpoint
        self._conduct = self._conduct or Conduct(setup.settings.limits, seen, now_s)
        found = self._conduct.conditions(seen, setpoint, now_s)
        if controller.wound_up or _widest(sticks) >= END_OF_TRAVEL:
            found.append(Event.SATURATED)
        # It needs its probes to be flown.
        if since and setup.probes and not setup.shadow and self._mismatches(state, since):
            found.append(Event.MODEL_MISMATCH)
        controller.advance(seen)
        out.trace = self._trace(seen, setpoint, controller.nearest_m)
        if self.placement.maneuver.plan.leg:
            if clock < STEADY_S * RATE_HZ <= controller.progress.clock:
                out.events.append(Event.FIGURE_STARTED)
            if clock < self.placement.track.last <= controller.progress.clock:
                out.events.append(Event.FIGURE_DONE)
        return found

    def _mismatches(self, state: State, since: Sequence[Sticks]) -> bool:
        if not (response := self._response):
            self._response = Response(self._expected, state, since[-1])
            return False
        response.update(state, since)
        self._nudge = response.nudge
        return response.mismatched

    def _trace(self, seen: State, setpoint: Setpoint, nearest_m: Vector) -> tuple[float, ...]:
        """For the log, in the path's axes: the state, the setpoint's place and heading, and the
        nearest place on the path. Then the axes' origin and bearing, and the number in the MENU.
        """
        placement = self.placement
        near_m = setpoint.position_ned_m if self.hovering else nearest_m
        state = seen[0] + seen[1] + seen[2] + seen[3]
        steered = state + setpoint.position_ned_m + setpoint.heading + near_m
        return steered + placement.origin_ned_m + (placement.axes_rad, MENU.index(self.name))

    def follow(self, reset: Reset) -> None:
        self.placement.move(*reset)
        if self._controller:
            self._controller.retrack(self.placement.track)

    def begin(self, placement: Placement, name: str) -> None:
        """Go on along another path, with what the policy has learned of the wind."""
        assert self._controller  # Or we would not be hovering.
        self._controller.begin(placement.track, self.placement.axes_to(placement))
        self.placement, self.name = placement, name


@flatten
def _widest(sticks: Sticks) -> float:
    a, b, c, d = map(abs, sticks)
    return max(max(a, b), max(c, d))

"""The state that is flown on: the autopilot's or our filter's, and the one against the other."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import msgspec

from flightctl.link.checks import Check
from flightctl.link.framer import Frame
from flightctl.link.peer import Peer
from flightctl.link.states import StateStream
from flightctl.maths import Vector, add, scale, subtract
from flightctl.navigation.estimate import AIDING_STREAMS_HZ, Health
from flightctl.paths.placement import Placement
from flightctl.runtime.setup import Setup
from flightctl.safety import monitors
from flightctl.safety.cross_check import CrossCheck
from flightctl.safety.events import Event
from flightctl.state import RATE_HZ, State

if TYPE_CHECKING:
    from flightctl.navigation.navigator import Navigator

MOST_RESETS, RESETS_S = 3, 5.0
SURE_HEADING_DEG = 2.0  # More would move a figure's far corner by about 0.3 m.


class Estimates:
    def __init__(self, setup: Setup, peer: Peer) -> None:
        self._peer, self._own, self._health = peer, StateStream(), Health.ALIGNING
        self._navigator: Navigator | None = None
        if setup.estimator == "own" or setup.cross_check:
            from flightctl.navigation import navigator

            self._navigator = navigator.Navigator(setup.settings.navigation)
        self._cross_check = CrossCheck() if setup.cross_check else None
        self._resets_s: deque[float] = deque(maxlen=MOST_RESETS + 1)
        self._fence = setup.settings.fence
        self._open_fence = msgspec.structs.replace(self._fence, floor_m=-math.inf)
        self._origin_ned_m: Vector = (0.0, 0.0, 0.0)  # Of the flown frame, in the fence's.

        raw_hz = {peer.imu_stream: RATE_HZ, **AIDING_STREAMS_HZ}
        self.raw_hz: Mapping[int, int] = raw_hz if self._navigator else {}
        self.flown = self._own if setup.estimator == "own" else peer.states
        on_own = self.flown is self._own
        self.needed = () if on_own and not setup.cross_check else peer.state_streams
        self.position_lag_s = 0.0 if on_own else setup.policy.origin.position_lag_s
        # Our filter's origin is its first fix, which says nothing of the ground if made in flight.
        self.fence = self._open_fence if on_own else self._fence

    def site_ned_m(self, state: State) -> Vector:
        """Its position in the fence's frame."""
        return add(state.position_ned_m, self._origin_ned_m)

    def would_leave(self, placement: Placement) -> bool:
        return placement.leaves(self.fence, scale(self._origin_ned_m, -1.0))

    def update(self, frames: Sequence[Frame], now_s: float) -> None:
        """Takes the autopilot's frames, after the peer has."""
        if not self._navigator:
            return
        peer, own = self._peer, self._own
        own.begin()
        for estimate in filter(None, map(self._navigator.take, frames)):
            own.take(estimate.stamp_ms, estimate.state, now_s)
            self._health = estimate.health
        if self.flown is own and own.state:
            theirs = peer.states.state if peer.states.fresh and not peer.estimator_bad else None
            if theirs:
                self._origin_ned_m = subtract(theirs.position_ned_m, own.state.position_ned_m)
                self.fence = self._fence
            elif not peer.flying and peer.mode >= 0 and not peer.states.state:
                north, east, _ = self._origin_ned_m
                self._origin_ned_m = north, east, -own.state.position_ned_m[2]
                self.fence = self._fence

    def conditions(self, now_s: float) -> list[Event]:
        peer, flown = self._peer, self.flown
        found = monitors.of_stream(flown, now_s)
        if flown.resets:
            self._resets_s.extend([now_s] * len(flown.resets))
            if len(self._resets_s) > MOST_RESETS and now_s - self._resets_s[0] < RESETS_S:
                found.append(Event.STATE_JUMPED)
        if flown is self._own:
            if self._health is not Health.GOOD:
                no_gps = self._health is Health.NO_GPS
                found.append(Event.GPS_BAD if no_gps else Event.ESTIMATOR_BAD)
        elif peer.gps_bad or peer.estimator_bad:
            found.append(Event.GPS_BAD if peer.gps_bad else Event.ESTIMATOR_BAD)
        check = self._cross_check
        if check and self._health is not Health.ALIGNING and check.differ(self._own, peer.states):
            found.append(Event.ESTIMATES_DISAGREE)
        return found

    def checks(self) -> list[Check]:
        if not self._navigator:
            return []
        if self._health is not Health.GOOD:
            health = self._health.name.lower().replace("_", " ")
            return [
                Check("own filter", False, f"{health}: our filter needs an IMU, a compass and GPS")
            ]
        sigma_deg, notes = math.degrees(self._navigator.heading_sigma_rad), []
        if self.fence is self._open_fence:
            notes.append("started in flight: the height floor is not checked")
        if sigma_deg > SURE_HEADING_DEG:
            notes.append(f"the heading may be {sigma_deg:.0f}° off: fly a turn and a dash first")
        return [Check("own filter", True, "; ".join(notes) or "healthy")]

    def forgive_lag(self) -> None:
        self.flown.lag_s = 0.0

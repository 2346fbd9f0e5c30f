"""The network and its guidance, with their memory, as they fly one engagement."""

import math

from flightctl.control.guidance import (
    Guidance,
    Progress,
    Track,
    next_progress,
    project,
    row_at,
    setpoint_of,
    start_of,
)
from flightctl.control.network import (
    Airframe,
    Memory,
    Network,
    act,
    fresh_memory,
    integral_limits,
    sticks_to_send,
)
from flightctl.control.policy import Policy, airframe_of
from flightctl.control.setpoint import Heading, Setpoint, heading_of, to_level
from flightctl.flatten import flatten
from flightctl.maths import Vector, rotation_of
from flightctl.model.curve import effects
from flightctl.state import State, Sticks, as_sticks

NO_NUDGE = (0.0, 0.0, 0.0, 0.0)
END_OF_TRAVEL = 0.99


class Law:
    """A policy, made ready on the ground for any number of engagements."""

    def __init__(self, policy: Policy) -> None:
        self.network, self.airframe = policy.network, airframe_of(policy.dynamics)
        self.steer = flatten(_steer, self.network, self.airframe)
        self.spare = flatten(_spare, self.network)
        self.guide = flatten(_guide, self.network.guidance)


class Controller:
    """States are in the path's own axes."""

    def __init__(self, law: Law, track: Track, state: State, pilot: Sticks | None) -> None:
        """The first command will equal the `pilot`'s sticks or, without them, the trim."""
        self._law, self.progress = law, start_of(track)
        self.retrack(track)
        self.nearest_m = self.setpoint.position_ned_m  # On the path.
        self._memory = fresh_memory(state, self.setpoint)
        rotation = rotation_of(state.attitude)
        own, _ = act(law.network, law.airframe, self._memory, state, rotation, self.setpoint)
        start = effects(law.airframe.curves, pilot) if pilot else law.airframe.trim
        handover = as_sticks([theirs - ours for theirs, ours in zip(start, own, strict=True)])
        self._memory = self._memory._replace(handover=handover)

    def is_saturated(self, sticks: Sticks) -> bool:
        return self._law.spare(self._memory, sticks) <= 0.0

    def skip(self, steps: int) -> None:
        """The setpoint moves on through the samples that were lost, as the aircraft did."""
        clock, projection, pace = self.progress
        ahead = min(pace * steps, self._track.last - clock)
        self.progress = Progress(clock + ahead, projection + ahead, pace)
        self.retrack(self._track)

    def retrack(self, track: Track) -> None:
        """Go on from the same point of a path that was laid out anew."""
        self._track = track
        self.setpoint = setpoint_of(track, self._law.network.guidance, self.progress)

    def begin(self, track: Track, axes: Heading) -> None:
        """Start on another path, whose axes lie so in the last one's."""
        self.progress = start_of(track)
        self.retrack(track)
        self._memory = self._memory._replace(
            integral_ned=to_level(axes, self._memory.integral_ned),
            speed_ned_mps=to_level(axes, self._memory.speed_ned_mps),
        )

    def command(self, state: State, nudge: Sticks = NO_NUDGE) -> Sticks | None:
        """The sticks, or None if the arithmetic failed: no number is a safe stand-in."""
        sticks, total, self._memory = self._law.steer(self._memory, state, self.setpoint, nudge)
        return sticks if math.isfinite(total) else None

    def advance(self, state: State) -> None:
        """Move the setpoint on, for the next command."""
        track, progress = self._track, self.progress
        if progress.clock < track.last:
            self.progress, self.setpoint, self.nearest_m = self._law.guide(track, progress, state)


def _steer(
    network: Network,
    airframe: Airframe,
    memory: Memory,
    state: State,
    setpoint: Setpoint,
    nudge: Sticks,
) -> tuple[Sticks, float, Memory]:
    """Also the sum of the sticks before their limits, which might hide an infinity."""
    rotation = rotation_of(state.attitude)
    (a, b, c, d), memory = act(network, airframe, memory, state, rotation, setpoint)
    wanted = a + nudge[0], b + nudge[1], c + nudge[2], d + nudge[3]
    return sticks_to_send(airframe, wanted), sum(wanted), memory


def _spare(network: Network, memory: Memory, sticks: Sticks) -> float:
    """The least that is left to any stick or integrator. One may be spent, and not the other."""
    level, down, turn = integral_limits(network)
    spare = turn - abs(memory.heading_integral)
    limits = level, level, down, *[END_OF_TRAVEL] * 4
    for limit, value in zip(limits, memory.integral_ned + sticks, strict=True):
        spare = min(spare, limit - abs(value))
    return spare


def _guide(
    guidance: Guidance, track: Track, progress: Progress, state: State
) -> tuple[Progress, Setpoint, Vector]:
    heading = heading_of(rotation_of(state.attitude))
    projection, offsets = project(track, progress, state.position_ned_m, heading)
    progress = next_progress(track, guidance, progress, projection, offsets)
    return progress, setpoint_of(track, guidance, progress), row_at(track, projection).position_m

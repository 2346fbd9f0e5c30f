"""Everything that decides what the flight core does with its frames."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec

from flightctl.control.controller import Law
from flightctl.control.policy import Policy
from flightctl.errors import InputError
from flightctl.link.ardupilot_peer import ArduPilotPeer
from flightctl.link.peer import Peer
from flightctl.link.px4_peer import Px4Peer
from flightctl.maths import Vector
from flightctl.paths.maneuver import FIGURES, choose, maneuver_of
from flightctl.paths.plan import Plan
from flightctl.safety.monitors import margins_for
from flightctl.safety.response import Expectation
from flightctl.settings import Settings
from flightctl.state import State

PEERS: dict[str, type[Peer]] = {"ardupilot": ArduPilotPeer, "px4": Px4Peer}
MENU = ("hover", *FIGURES, "given")  # By the operator's numbers. The last is `Setup.plan`.


class Prepared(NamedTuple):
    """What takes longer than a step to work out."""

    law: Law
    expected: Expectation
    margins: Callable[[State], Vector]


class Setup(msgspec.Struct, frozen=True, dict=True):
    policy: Policy
    settings: Settings = msgspec.field(default_factory=Settings)
    plan: Plan = msgspec.field(default_factory=Plan)
    figures: dict[str, Plan] = msgspec.field(default_factory=dict)  # What the operator may pick.
    shadow: bool = False  # Compute commands, and send none.
    probes: bool = True  # The first release had none, and its logs are replayed without.
    estimator: Literal["autopilot", "own"] = "autopilot"
    cross_check: bool = False
    baud: int | None = None  # None on a network.
    signed: bool = False

    @cached_property
    def prepared(self) -> Prepared:
        """Kept, so that the loop does not pause when it makes a new core for a new log."""
        dynamics = self.policy.dynamics
        margins = margins_for(self.settings.limits, dynamics)
        return Prepared(Law(self.policy), Expectation(dynamics), margins)

    def require_safe(self, policy_name: object) -> None:
        """What can be refused on the ground is."""
        self.policy.qualification.require(policy_name, maneuver_of(self.plan).demands)

    def peer(self) -> Peer:
        origin = self.policy.origin
        return PEERS[origin.autopilot](self.settings, origin.calibration)


def proved_figures(
    policy: Policy, size: float = 1.0, speed_mps: float | None = None
) -> dict[str, Plan]:
    figures = {}
    for name in FIGURES:
        try:
            plan = choose(name, size, speed_mps).plan
            policy.qualification.require(name, maneuver_of(plan).demands)
        except InputError:
            continue
        figures[name] = plan
    return figures

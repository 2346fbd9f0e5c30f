"""Everything that decides what the flight core does with its frames."""

import msgspec

from flightctl.control.policy import Policy
from flightctl.errors import InputError
from flightctl.paths.maneuver import maneuver_of
from flightctl.paths.plan import Plan
from flightctl.settings import Settings


class Setup(msgspec.Struct, frozen=True):
    policy: Policy
    settings: Settings = msgspec.field(default_factory=Settings)
    plan: Plan = msgspec.field(default_factory=Plan)

    def require_safe(self, policy_name: object) -> None:
        """What can be refused on the ground is."""
        if (autopilot := self.policy.origin.autopilot) != "ardupilot":
            cause = f"it was learned on {autopilot}, and `fly` speaks only to ArduPilot"
            raise InputError(policy_name, cause, "Learn a policy from a log of this aircraft")
        self.policy.qualification.require(policy_name, maneuver_of(self.plan).demands)

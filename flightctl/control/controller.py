"""The network with its memory, as it flies one engagement."""

import math

from flightctl.control.network import act, fresh_memory, sticks_to_send
from flightctl.control.policy import Policy, airframe_of
from flightctl.control.setpoint import Setpoint
from flightctl.maths import rotation_of
from flightctl.model.curve import effects
from flightctl.state import State, Sticks, as_sticks


class Controller:
    def __init__(
        self, policy: Policy, state: State, setpoint: Setpoint, pilot: Sticks | None
    ) -> None:
        """The first command will equal the `pilot`'s sticks or, without them, the trim."""
        self._network, self._airframe = policy.network, airframe_of(policy.dynamics)
        self._memory = fresh_memory(state, setpoint)
        rotation = rotation_of(state.attitude)
        own, _ = act(self._network, self._airframe, self._memory, state, rotation, setpoint)
        start = effects(self._airframe.curves, pilot) if pilot else self._airframe.trim
        handover = as_sticks([theirs - ours for theirs, ours in zip(start, own, strict=True)])
        self._memory = self._memory._replace(handover=handover)

    def step(self, state: State, setpoint: Setpoint) -> Sticks | None:
        """The sticks, or None if the arithmetic failed: no number is a safe stand-in."""
        rotation = rotation_of(state.attitude)
        wanted, self._memory = act(
            self._network, self._airframe, self._memory, state, rotation, setpoint
        )
        return sticks_to_send(self._airframe, wanted) if math.isfinite(sum(wanted)) else None

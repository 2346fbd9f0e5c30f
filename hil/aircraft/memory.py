"""A learned model's lags and delays, for what steps it one sample at a time."""

import functools
from collections.abc import Callable

from flightctl.flatten import flatten
from flightctl.maths import Rotation, Vector
from flightctl.model.dynamics import Dynamics
from flightctl.model.memory import Recalled, Retention, recall, retention_of, settled
from flightctl.state import State, Sticks


class ModelMemory:
    def __init__(self, dynamics: Dynamics, rates_body_radps: Vector, held: Sticks) -> None:
        retention = retention_of(dynamics)
        self._recall = _flattened(retention)
        self._recalled = settled(retention, rates_body_radps, held)

    def step(
        self, state: State, rotation: Rotation, wind_ned_mps: Vector, sticks: Sticks
    ) -> tuple[float, ...]:
        inputs, self._recalled = self._recall(self._recalled, state, rotation, wind_ned_mps, sticks)
        return inputs


@functools.lru_cache  # Many aircraft are made from one model.
def _flattened(retention: Retention) -> Callable[..., tuple[tuple[float, ...], Recalled]]:
    return flatten(recall, retention)

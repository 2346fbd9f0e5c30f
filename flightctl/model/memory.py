"""What the model remembers of the sticks and rates, from one step to the next."""

from collections import deque

from flightctl.flatten import flatten
from flightctl.maths import Rotation, Vector
from flightctl.model.curve import effects
from flightctl.model.dynamics import LONGEST_DELAY_STEPS, Dynamics, shares_of
from flightctl.model.predict import Lags, Shares, inputs_of, next_lags, settled_lags
from flightctl.state import State, Sticks


class ModelMemory:
    def __init__(self, dynamics: Dynamics, rates_body_radps: Vector, held: Sticks) -> None:
        """As if these rates had stood for long, and sticks with the effects `held`."""
        self._curves, self._shares = dynamics.curves, shares_of(dynamics.lags_s)
        self._delay_steps = [channel.delay_steps for channel in dynamics.channels]
        self._lags = settled_lags(rates_body_radps, held)
        self._past = deque([held] * (LONGEST_DELAY_STEPS + 1), LONGEST_DELAY_STEPS + 1)

    def step(
        self, state: State, rotation: Rotation, wind_ned_mps: Vector, sticks: Sticks
    ) -> tuple[float, ...]:
        """The regression's inputs at this state."""
        past, (a, b, c, d) = self._past, self._delay_steps
        past.appendleft(_effects(self._curves, sticks))
        felt = past[a][0], past[b][1], past[c][2], past[d][3]
        inputs, self._lags = _recall(self._shares, self._lags, state, rotation, wind_ned_mps, felt)
        return inputs


@flatten
def _recall(
    shares: Shares, lags: Lags, state: State, rotation: Rotation, wind_ned_mps: Vector, felt: Sticks
) -> tuple[tuple[float, ...], Lags]:
    inputs = inputs_of(state, rotation, wind_ned_mps, lags, felt)
    return inputs, next_lags(lags, shares, state.rates_body_radps, felt)


_effects = flatten(effects)

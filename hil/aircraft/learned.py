"""A learned model as an aircraft."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import repeat

import numpy as np

from flightctl.maths import Vector, rotation_of
from flightctl.model.curve import effects, stick_for
from flightctl.model.dynamics import ENVELOPE, LONGEST_DELAY_STEPS, shares_of
from flightctl.model.file import Model, Noise
from flightctl.model.predict import (
    NOISES,
    LocalModels,
    accelerations_of,
    advance_noisily,
    inputs_of,
    next_lags,
    settled_lags,
)
from flightctl.state import STEP_S, Sticks, as_sticks
from hil.aircraft.base import START_NED_M
from hil.identify.noise import NoiseSource


class Learned:
    def __init__(
        self,
        model: Model,
        random: np.random.Generator | None = None,
        solver: Callable[[Vector], LocalModels] | None = None,
    ) -> None:
        """Without `random`, the aircraft has none of the model's noise.

        A `solver` gives the model at an airspeed, in place of the compiled blend.
        """
        dynamics = model.dynamics
        self.mode: str = model.origin.mode
        self.state = dynamics.hover(START_NED_M, 0.0)
        self.trim = as_sticks(list(map(stick_for, dynamics.curves, dynamics.trim)))
        self._curves, self._models = dynamics.curves, dynamics.local_models
        self._delay_steps = [channel.delay_steps for channel in dynamics.channels]
        self._shares = shares_of(dynamics.lags_s)
        self._lags = settled_lags(self.state.rates_body_radps, dynamics.trim)
        self._past = deque([dynamics.trim] * (LONGEST_DELAY_STEPS + 1), LONGEST_DELAY_STEPS + 1)
        self._noise = _endless(model.noise, random) if random else repeat([0.0] * len(NOISES))
        self._solver, self._known = solver, [(name, *dynamics.known[name]) for name in ENVELOPE]
        self.outside_s: dict[str, float] = {}  # How long each was beyond what the model knows.

    def step(self, sticks: Sticks, wind_ned_mps: Vector) -> None:
        self._past.appendleft(effects(self._curves, sticks))
        felt = as_sticks([self._past[delay][i] for i, delay in enumerate(self._delay_steps)])
        state, rotation = self.state, rotation_of(self.state.attitude)
        inputs = inputs_of(state, rotation, wind_ned_mps, self._lags, felt)
        for (name, low, high), value in zip(self._known, inputs[1:], strict=False):
            if not low < value < high:
                self.outside_s[name] = self.outside_s.get(name, 0.0) + STEP_S
        models = self._solver((inputs[1], inputs[2], inputs[3])) if self._solver else self._models
        body = accelerations_of(models, inputs)
        self._lags = next_lags(self._lags, self._shares, state.rates_body_radps, felt)
        self.state = advance_noisily(state, rotation, body, next(self._noise))


def _endless(noise: Noise, random: np.random.Generator) -> Iterator[list[float]]:
    source = NoiseSource(noise, 1, random)
    while True:
        yield from source.draw(32)[:, 0].tolist()

"""A learned model as an aircraft."""

from collections.abc import Callable, Iterator
from itertools import repeat

import numpy as np

from flightctl.maths import Vector, rotation_of
from flightctl.model.curve import stick_for
from flightctl.model.dynamics import ENVELOPE
from flightctl.model.file import Model, Noise
from flightctl.model.predict import NOISES, LocalModels, accelerations_of, advance_noisily
from flightctl.state import STEP_S, Sticks, as_sticks
from hil.aircraft.base import START_NED_M
from hil.aircraft.memory import ModelMemory
from hil.aircraft.model_noise import NoiseSource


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
        self._models = dynamics.local_models
        self._memory = ModelMemory(dynamics, self.state.rates_body_radps, dynamics.trim)
        self._noise = _endless(model.noise, random) if random else repeat([0.0] * len(NOISES))
        self._solver, self._known = solver, [(name, *dynamics.known[name]) for name in ENVELOPE]
        self.outside_s: dict[str, float] = {}  # How long each was beyond what the model knows.

    def step(self, sticks: Sticks, wind_ned_mps: Vector) -> None:
        state, rotation = self.state, rotation_of(self.state.attitude)
        inputs = self._memory.step(state, rotation, wind_ned_mps, sticks)
        for (name, low, high), value in zip(self._known, inputs[1:], strict=False):
            if not low < value < high:
                self.outside_s[name] = self.outside_s.get(name, 0.0) + STEP_S
        models = self._solver((inputs[1], inputs[2], inputs[3])) if self._solver else self._models
        body = accelerations_of(models, inputs)
        self.state = advance_noisily(state, rotation, body, next(self._noise))


def _endless(noise: Noise, random: np.random.Generator) -> Iterator[list[float]]:
    source = NoiseSource(noise, 1, random)
    while True:
        yield from source.draw(32)[:, 0].tolist()

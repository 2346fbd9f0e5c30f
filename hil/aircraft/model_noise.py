"""A learned model's noise, which is correlated in time and between axes."""

import numpy as np
from scipy.linalg import solve_discrete_lyapunov

from flightctl.arrays import Array
from flightctl.model.file import Noise
from flightctl.model.predict import NOISES


def transition_of(shares: Array, forecast: Array) -> tuple[Array, Array]:
    """How the lags follow from those of the step before, and from the fresh part."""
    intake = np.hstack([share * np.eye(len(NOISES)) for share in shares])
    return np.diag(np.repeat(1 - shares, len(NOISES))) + forecast @ intake, intake


class NoiseSource:
    """Draws a model's noise for several aircraft at once, in one unbroken sequence for each."""

    def __init__(self, noise: Noise, count: int, random: np.random.Generator) -> None:
        self._forecast, self._fresh = np.array(noise.forecast), np.array(noise.fresh)
        self._transition, self._intake = transition_of(np.array(noise.lag_shares), self._forecast)
        self._random = random
        # Start as if it had always been running.
        step = self._fresh @ self._intake
        sizes, axes = np.linalg.eigh(
            solve_discrete_lyapunov(self._transition.T, step.T @ step, "bilinear")
        )
        self._past = random.standard_normal((count, len(sizes))) * np.sqrt(sizes.clip(0)) @ axes.T

    def draw(self, steps: int) -> Array:
        """By step, aircraft and output."""
        fresh = self._random.standard_normal((steps, len(self._past), len(NOISES))) @ self._fresh
        past = np.empty((steps, *self._past.shape))
        for step, intake in enumerate(fresh @ self._intake):
            past[step] = self._past
            self._past = self._past @ self._transition + intake
        drawn: Array = past @ self._forecast + fresh
        return drawn

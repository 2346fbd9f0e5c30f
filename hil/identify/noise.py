"""The model's noise: fitted to the residuals, with their correlation in time and between axes."""

import numpy as np
from scipy.linalg import solve_discrete_lyapunov
from scipy.signal import lfilter

from flightctl.arrays import Array, Mask
from flightctl.model.file import Noise
from flightctl.model.predict import NOISES

LAG_SHARES = np.array([1.0, 0.5, 0.25, 0.1, 0.04, 0.015])  # From one step to over a second.


def fit_noise(residuals: Array, usable: Mask) -> Noise:
    spread = residuals[usable].std(axis=0) + 1e-9
    scaled = np.clip(residuals / spread, -8.0, 8.0) * usable[:, None]
    past = np.hstack([lfilter([0, share], [1, share - 1], scaled, axis=0) for share in LAG_SHARES])
    past, scaled = past[usable], scaled[usable]
    gram, ridge = past.T @ past, 1e-6 * len(past)
    while True:
        forecast = np.linalg.solve(gram + ridge * np.eye(len(gram)), past.T @ scaled)
        if np.abs(np.linalg.eigvals(_transition(LAG_SHARES, forecast)[0])).max() < 0.998:
            break
        ridge *= 10  # Noise must die away, and a slow drift in a short log can look as if it grew.
    covariance = np.cov((scaled - past @ forecast).T) + 1e-12 * np.eye(len(NOISES))
    return Noise(
        LAG_SHARES.tolist(),
        (forecast * spread / np.tile(spread, len(LAG_SHARES))[:, None]).tolist(),
        (np.linalg.cholesky(covariance).T * spread).tolist(),
    )


def _transition(shares: Array, forecast: Array) -> tuple[Array, Array]:
    """How the lags follow from those of the step before, and from the fresh part."""
    intake = np.hstack([share * np.eye(len(NOISES)) for share in shares])
    return np.diag(np.repeat(1 - shares, len(NOISES))) + forecast @ intake, intake


class NoiseSource:
    """Draws a model's noise for several aircraft at once, in one unbroken sequence for each."""

    def __init__(self, noise: Noise, count: int, random: np.random.Generator) -> None:
        self._forecast, self._fresh = np.array(noise.forecast), np.array(noise.fresh)
        self._transition, self._intake = _transition(np.array(noise.lag_shares), self._forecast)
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

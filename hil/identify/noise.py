"""Fitting the model's noise to its residuals."""

import numpy as np
from scipy.signal import lfilter

from flightctl.arrays import Array, Mask
from flightctl.model.file import Noise
from flightctl.model.predict import NOISES
from hil.aircraft.model_noise import transition_of

LAG_SHARES = np.array([1.0, 0.5, 0.25, 0.1, 0.04, 0.015])  # From one step to over a second.


def fit_noise(residuals: Array, usable: Mask) -> Noise:
    spread = residuals[usable].std(axis=0) + 1e-9
    scaled = np.clip(residuals / spread, -8.0, 8.0) * usable[:, None]
    past = np.hstack([lfilter([0, share], [1, share - 1], scaled, axis=0) for share in LAG_SHARES])
    past, scaled = past[usable], scaled[usable]
    gram, ridge = past.T @ past, 1e-6 * len(past)
    while True:
        forecast = np.linalg.solve(gram + ridge * np.eye(len(gram)), past.T @ scaled)
        if np.abs(np.linalg.eigvals(transition_of(LAG_SHARES, forecast)[0])).max() < 0.998:
            break
        ridge *= 10  # Noise must die away, and a slow drift in a short log can look as if it grew.
    covariance = np.cov((scaled - past @ forecast).T) + 1e-12 * np.eye(len(NOISES))
    return Noise(
        LAG_SHARES.tolist(),
        (forecast * spread / np.tile(spread, len(LAG_SHARES))[:, None]).tolist(),
        (np.linalg.cholesky(covariance).T * spread).tolist(),
    )

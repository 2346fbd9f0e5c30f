"""Time offsets within a state estimate: velocity from attitude, and position from velocity."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from flightctl.arrays import Array
from flightctl.logs.flight import ANGLES, POSITION, RATES, VELOCITY, Flight, Stretch
from flightctl.state import GRAVITY_MPS2, RATE_HZ, STEP_S

MOST_STEPS = 15
LEAST_STEPS = 2
WORTH_SHIFTING = 0.05  # The least gain in the log error.
SLOW_STEPS = 25
LEAST_EFFORT = 100.0  # A flight that hardly accelerates shows no lag.
JUDGED_STEPS = 600 * RATE_HZ  # More flight than this does not sharpen the answer.


def velocity_lag_steps(flight: Flight) -> int:
    """How late the velocity is; negative if it leads.

    A helicopter accelerates by tilting. At the right offset, what tilt leaves unexplained is only
    drag, and the rotor's own tilt, which shows as angular acceleration. Only the forward axis is
    judged, since the tail rotor pushes sideways.
    """
    longest = sorted((stretch.rows for stretch in flight.stretches), key=len, reverse=True)
    before = np.cumsum([0, *map(len, longest)])
    parts = [
        rows[:JUDGED_STEPS] for rows, n in zip(longest, before, strict=False) if n < JUDGED_STEPS
    ]
    rows = np.concatenate([_signals(part) for part in parts])
    from_ends = [np.minimum(at, at[::-1]) for at in map(np.arange, map(len, parts))]
    inner = np.flatnonzero(np.concatenate(from_ends) > MOST_STEPS + 5)
    to_body = Rotation.from_euler("xyz", rows[inner, :3]).inv().as_matrix()

    def error(lag: int) -> float:
        moving = rows[inner + lag, 6:].reshape(-1, 2, 3) @ to_body.transpose(0, 2, 1)
        causes = np.column_stack([np.ones(len(inner)), rows[inner, 3:6], moving[:, 0]])
        # Gusts are slow and no offset explains them, so changes are compared.
        causes, force = np.diff(causes, axis=0), np.diff(moving[:, 1, 0], axis=0)
        beta = np.linalg.lstsq(causes.T @ causes, causes.T @ force)[0]
        return float(np.log(np.abs(force - causes @ beta).mean() + 1e-9))

    errors = {lag: error(lag) for lag in range(-MOST_STEPS, MOST_STEPS + 1)}
    best = min(errors, key=errors.__getitem__)
    clear = LEAST_STEPS <= abs(best) < MOST_STEPS and errors[best] < errors[0] - WORTH_SHIFTING
    return best if clear else 0


def _signals(rows: Array) -> Array:
    """Smoothed alike: angles, angular acceleration, velocity, and specific force in world axes."""
    smooth = gaussian_filter1d(rows, 4.0, axis=0, mode="nearest")
    change = np.gradient(smooth, STEP_S, axis=0)
    force = change[:, VELOCITY] - (0.0, 0.0, GRAVITY_MPS2)
    return np.hstack([smooth[:, ANGLES], change[:, RATES], smooth[:, VELOCITY], force])


def position_lag_s(flight: Flight) -> float:
    """How far the position trails its own velocity, as it does if a GPS's delay is misjudged."""
    lagging = effort = 0.0
    edge = 3 * SLOW_STEPS
    for stretch in flight.stretches:
        smooth = gaussian_filter1d(stretch.rows, SLOW_STEPS, axis=0)[edge:-edge]
        if len(smooth) > 1:
            change = np.gradient(smooth, STEP_S, axis=0)
            acceleration = change[:, VELOCITY][:, :2]
            lagging += np.sum((smooth[:, VELOCITY] - change[:, POSITION])[:, :2] * acceleration)
            effort += np.sum(acceleration**2)
    return float(np.clip(lagging / (effort + LEAST_EFFORT), -0.05, 0.05))


def aligned(flight: Flight, lag_steps: int) -> Flight:
    """The flight with its position and velocity moved earlier by so many steps."""

    def shifted(stretch: Stretch) -> Stretch:
        first = max(-lag_steps, 0)
        own = np.arange(first, len(stretch.rows) - max(lag_steps, 0))
        rows = stretch.rows[own]
        for columns in POSITION, VELOCITY:
            rows[:, columns] = stretch.rows[own + lag_steps, columns]
        measured = stretch.measured[own] & stretch.measured[own + lag_steps]
        return Stretch(stretch.start_s + first * STEP_S, rows, measured)

    return replace(flight, stretches=list(map(shifted, flight.stretches)))

"""Long series, made small enough for a page without losing a spike."""

from base64 import b64encode

import numpy as np

from flightctl.arrays import Array, Indices

MOST_POINTS = 24_000  # Eight minutes at 50 Hz stay whole.
MOST_BREAKS = 2000
BREAK_PERIODS, SHORTEST_BREAK_S = 10, 0.3


def thinned(time_s: Array, values: Array, most: int = MOST_POINTS) -> tuple[Array, Array]:
    """The rows with each column's extremes in each stretch, and a row of NaN in each long hole."""
    rows = _extremes(values, most) if len(values) > most else np.arange(len(values))
    steps_s = np.diff(time_s)
    least_s = max(BREAK_PERIODS * np.median(steps_s), SHORTEST_BREAK_S) if len(steps_s) else 0
    holes = np.flatnonzero(steps_s > least_s)
    holes = holes[np.argsort(-steps_s[holes])[:MOST_BREAKS]]
    rows = np.union1d(rows, np.append(holes, holes + 1))
    places = rows.searchsorted(holes) + 1
    kept_s = np.insert(time_s[rows], places, time_s[holes])
    return kept_s, np.insert(values[rows], places, np.nan, 0)


def packed(values: Array) -> str:
    """As the bytes of a Float32Array."""
    return b64encode(values.astype("<f4").tobytes()).decode()


def _extremes(values: Array, most: int) -> Indices:
    width = -(-2 * values.shape[1] * len(values) // most)
    padded = np.pad(values, ((0, -len(values) % width), (0, 0)), "edge")
    stretches = padded.reshape(-1, width, values.shape[1])
    firsts = width * np.arange(len(stretches))[:, None]
    found = firsts + stretches.argmin(axis=1), firsts + stretches.argmax(axis=1)
    return np.union1d(np.ravel(found).clip(max=len(values) - 1), [0, len(values) - 1])

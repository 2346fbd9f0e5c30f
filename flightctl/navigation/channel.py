"""One kind of measurement: its gate, its learned noise, and a tally of its innovations."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from flightctl.arrays import Array
from flightctl.navigation.kalman import Kalman, Measurement

GATE, SUSPECT = 5.0, 3.0  # In sigmas. Between the two, a measurement counts for less.
# The noise is learned slowly, unless the last few innovations agree that it is far off.
LEARNING, HASTY_LEARNING, RECENT, LARGEST_SHARE = 0.02, 0.5, 0.1, 5.0


@dataclass
class Tally:
    """The sums are over the measurements that were fused."""

    fused: int = 0
    rejected: int = 0
    squares: float = 0.0
    normalised_squares: float = 0.0


class Channel:
    def __init__(self, tally: Tally, time_s: float, strict: bool = False) -> None:
        """The gate narrows with the learned noise only if it is `strict`."""
        self._tally, self._strict = tally, strict
        self._share = 1.0  # The noise that the innovations show, over the stated one.
        self._trend = 0.0
        self.fused_at_s = time_s
        self.rejected_for_s = 0.0  # From the first to the last of an unbroken run of outliers.
        self._rejected_from_s = math.inf

    def weigh(
        self, kalman: Kalman, innovations: Sequence[float], rows: Array, stated: float, least: float
    ) -> list[Measurement]:
        """Nothing, for an outlier. The sigma starts as `stated`, and may shrink to `least`."""
        count, time_s = len(innovations), kalman.motion.time_s
        spreads = [kalman.spread(row) for row in rows]
        self._share = min(max(self._share, least / stated), LARGEST_SHARE)
        variance = (self._share * stated) ** 2
        pairs = list(zip(innovations, spreads, strict=True))
        widest = variance if self._strict else max(variance, stated**2)
        if not all(y * y < GATE**2 * (spread + widest) for y, spread in pairs):
            self._rejected_from_s = min(self._rejected_from_s, time_s)
            self.rejected_for_s = time_s - self._rejected_from_s
            self._tally.rejected += 1
            return []
        self.fused_at_s, self._rejected_from_s, self.rejected_for_s = time_s, math.inf, 0.0

        measurements, surprise = [], 0.0
        for (y, spread), row in zip(pairs, rows, strict=True):
            square = y * y / (spread + variance)
            self._tally.squares += y * y / count
            self._tally.normalised_squares += square / count
            # An innovation says as much about the noise as the noise's part in it.
            surprise += (min(square, SUSPECT**2) - 1) * variance / (spread + variance) / count
            measurements.append(Measurement(y, row, max(variance, (y / SUSPECT) ** 2 - spread)))
        self._tally.fused += 1
        self._trend += RECENT * (surprise - self._trend)
        learning = LEARNING + HASTY_LEARNING * min(self._trend**2, 1.0)
        if self._strict and surprise > 0:  # A slow swing must not talk the gate open.
            learning = LEARNING
        self._share *= math.exp(learning * surprise / 2)
        return measurements

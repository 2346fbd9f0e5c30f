"""What real time adds to a flight: how late the bench was, and how soon the runtime answered."""

from collections import Counter

import numpy as np

BIN_S = 1e-5
ON_TIME_S = 0.005
MOST_MISSES = 100  # That are listed.
SHARES = {"p50": 0.5, "p90": 0.9, "p99": 0.99, "p99.9": 0.999, "max": 1.0}


class Spread:
    """A histogram, so that an hour takes no more memory than a minute."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def add(self, time_s: float) -> None:
        self._counts[round(time_s / BIN_S)] += 1

    def quantiles_ms(self) -> dict[str, float]:
        if not self._counts:
            return {}
        bins, counts = zip(*self._counts.items(), strict=True)
        found = np.quantile(bins, [*SHARES.values()], weights=counts, method="inverted_cdf")
        return dict(zip(SHARES, np.round(1000 * BIN_S * found, 2).tolist(), strict=True))


class Timing:
    """A tick is a step whose state should draw a command. It is missed if none came within it."""

    def __init__(self) -> None:
        self._lateness, self._latency = Spread(), Spread()
        self._asked_s: float | None = None
        self._on_time = True
        self._ticks = self._missed = self._late = 0
        self._misses: list[dict[str, float]] = []

    def step(self, late_s: float, now_s: float, asks: bool, time_s: float) -> None:
        """Call this when a step's first bytes are written, or would be."""
        self._lateness.add(late_s)
        self._late += late_s > ON_TIME_S
        # A step that the bench began late was too short to hold against the runtime.
        if asks and self._asked_s is not None and self._on_time:
            self._missed += 1
            if self._missed <= MOST_MISSES:
                self._misses.append({"time_s": round(time_s, 2), "bench_late": late_s > ON_TIME_S})
        self._ticks += asks
        self._on_time = late_s <= ON_TIME_S
        self._asked_s = (self._asked_s or now_s) if asks else None

    def answered(self, now_s: float) -> None:
        if self._asked_s is not None:
            self._latency.add(now_s - self._asked_s)
        self._asked_s = None

    def facts(self) -> dict[str, object]:
        return {
            "ticks": self._ticks,
            "missed_ticks": self._missed,
            "misses": self._misses,
            "latency_ms": self._latency.quantiles_ms(),
            "late_bench_steps": self._late,
            "bench_lateness_ms": self._lateness.quantiles_ms(),
        }

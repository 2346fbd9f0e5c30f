"""The evidence, summed step by step, that one stick has lost its effect or gained too much.

In a closed loop a gust looks much like a dead servo: the stick moves and nothing follows, since
the one cancels the other. So the stick is also probed with a small wave, which no gust is in step
with, and the more so the more it is suspected. A healthy aircraft answers, and clears itself.
"""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

WEAKEST, STRONGEST = 0.42, 2.0  # Of the model's gain. Policies are qualified from 0.7 to 1.3,
LATE_STEPS = 2  # and for 40 ms more delay.
MODEL_ERROR = 0.17  # Of the answer that is expected.
WAVE = tuple(math.sin(math.tau * i / 18) for i in range(18))  # Between the gusts and vibration.
SUSPECT, PROBE_EVIDENCE, MOST_PROBE = 2.0, 25.0, 0.15
ODD = 2.8  # Surprises of this much more power than usual are suspect too.
SETTLING_STEPS = 12  # Of the filters at the start, and of a probe before it is believed.
USUAL_SHARE, LATELY_SHARE = 0.004, 0.25  # Five seconds, and 80 ms.
LOW_SHARE, HIGH_SHARE = 0.35, 0.3


class Scrutiny(NamedTuple):
    certain: float  # The evidence that condemns a stick, in units of the noise's variance.
    gross: float  # A sudden surprise that would take this much stick to undo needs no evidence.
    least_probe: float  # As a share of the full one. With none, a stuck servo hides in calm air.


class Band:
    """Passes the frequencies around the WAVE's."""

    def __init__(self, first: float) -> None:
        self._slow, self._once, self._twice = first, 0.0, 0.0

    def __call__(self, value: float) -> float:
        fast = value - self._slow
        self._slow += HIGH_SHARE * fast
        self._once += LOW_SHARE * (fast - self._once)
        self._twice += LOW_SHARE * (self._once - self._twice)
        return self._twice


class Evidence:
    def __init__(
        self, scrutiny: Scrutiny, gain: float, wave_answer: Sequence[float], phase: int
    ) -> None:
        """The model expects `gain` of a unit stick, and `wave_answer` of a few unit WAVEs."""
        self._gross = scrutiny.gross * max(abs(gain), *wave_answer) + 1e-9
        self._lasting = self._sudden = 0.0
        self._scrutiny, self._phase = scrutiny, phase
        self._wave_power = sum(x * x for x in map(Band(0.0), wave_answer)) / len(wave_answer) + 1e-9
        self._bands: tuple[Band, Band] | None = None
        self._recent = deque([0.0] * LATE_STEPS, LATE_STEPS)
        self._steps = self._suspect_steps = 0
        self._usual = self._if_healthy = self._if_dead = self._effort = 0.0  # Mean squares.
        self._sums = [0.0] * 4
        self._size = self.nudge = self.doubt = 0.0  # A doubt of 1 is certainty.

    def update(self, effect: float, surprise: float) -> None:
        """The stick's part in the model's forecast, and what the forecast missed."""
        self._bands = self._bands or (Band(effect), Band(surprise))
        due, missed = self._bands[0](effect), self._bands[1](surprise)
        found, late = due + missed, self._recent[0]
        self._recent.append(due)
        self._steps += 1
        share = 1 / self._steps if self._steps * USUAL_SHARE < 1 else USUAL_SHARE
        variance = self._variance(due, found, missed, share)
        self._lasting += share * (surprise - self._lasting)
        self._sudden += LATELY_SHARE / 2 * (surprise - self._lasting - self._sudden)
        if self._steps <= SETTLING_STEPS:
            return
        # Page's cumulative sums of likelihood, for an answer on time and for a late one.
        on_time, delayed, sums = due / variance, late / variance, self._sums
        self._sums = weak, weak_late, strong, strong_late = [
            total if total > 0 else 0.0
            for total in (
                sums[0] + on_time * (WEAKEST * due - found),
                sums[1] + delayed * (WEAKEST * late - found),
                sums[2] + on_time * (found - STRONGEST * due),
                sums[3] + delayed * (found - STRONGEST * late),
            )
        ]
        evidence = (weak or strong) and max(min(weak, weak_late), min(strong, strong_late))
        suspicion = max(evidence / SUSPECT, self._if_healthy / (ODD * self._usual + 1e-12))
        self._suspect_steps = (self._suspect_steps + 1) * (suspicion > 1)
        probed = evidence / self._scrutiny.certain * (self._suspect_steps > SETTLING_STEPS)
        self.doubt = max(probed, abs(self._sudden) / self._gross)
        full = min(math.sqrt(PROBE_EVIDENCE * self._usual / self._wave_power), MOST_PROBE)
        wanted = full * min(self._scrutiny.least_probe + suspicion**4, 1.0)
        self._size += 0.5 * (wanted - self._size)
        self.nudge = self._size * WAVE[(self._steps + self._phase) % len(WAVE)]

    def _variance(self, due: float, found: float, missed: float, share: float) -> float:
        """Measured in flight. A shock that neither a live nor a dead stick explains widens it."""
        unexplained = min(missed * missed, found * found + self._usual)
        self._usual += share * (unexplained - self._usual)
        self._if_healthy += LATELY_SHARE * (missed * missed - self._if_healthy)
        self._if_dead += LATELY_SHARE * (found * found - self._if_dead)
        self._effort += LATELY_SHARE * (due * due - self._effort)
        usual = self._usual * (1 + SETTLING_STEPS / self._steps)  # Few samples may flatter it.
        noise = max(usual, min(self._if_healthy, self._if_dead))
        return noise + MODEL_ERROR**2 * max(self._effort, due * due) + 1e-12

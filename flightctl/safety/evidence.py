"""The evidence, summed step by step, that one stick has lost its effect or gained too much.

In a closed loop a gust looks much like a dead servo: the stick moves and nothing follows, since
the one cancels the other. So the stick is also probed with a small wave, which no gust is in step
with, and the more so the more it is suspected. A healthy aircraft answers, and clears itself.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from flightctl.state import RATE_HZ

WEAKEST, STRONGEST = 0.42, 2.0  # Of the model's gain. Policies are qualified from 0.7 to 1.3.
MODEL_ERROR = 0.17  # Of the answer that is expected.
WAVE = tuple(math.sin(math.tau * i / 18) for i in range(18))  # Between the gusts and vibration.
SUSPECT, PROBE_EVIDENCE = 1.5, 25.0
LEAST_PROBE, MOST_PROBE = 0.025, 0.15  # Of the travel. Less would be lost in rounding the pulse.
STRONG_PROBE = 0.4  # Of a full one.
ANSWER_STEPS, HUNCH = 8, 8.0  # When a probe begins to show, and what counts from before.
ODD = 2.4  # Surprises of this much more power than usual are suspect too.
SETTLING_STEPS = 10  # Of the filters at the start, and of a probe before it is believed.
USUAL_STEPS, FIT_SHARE, LATELY_SHARE = 250, 0.05, 0.25  # 5 s, 0.4 s and 80 ms.
BUSY = 0.25
PROBE_ERROR = 0.3  # Of its power. A dead stick misses all of it.
RESONANCE = 5.0  # The policy may add this much to that power.
LOW_SHARE, HIGH_SHARE = 0.35, 0.3


class Scrutiny(NamedTuple):
    certain: float  # The evidence that condemns a stick, in units of the noise's variance.
    gross: float  # A sudden surprise that would take this much stick to undo needs no evidence.
    idle_probe: float  # As a share of the full one. With none, a stuck servo hides in calm air.


class Band:
    """Passes the frequencies around the WAVE's."""

    __slots__ = ("_once", "_slow", "_twice")

    def __init__(self, first: float) -> None:
        self._slow, self._once, self._twice = first, 0.0, 0.0

    def passed(self, value: float) -> float:
        fast = value - self._slow
        self._slow += HIGH_SHARE * fast
        self._once += LOW_SHARE * (fast - self._once)
        self._twice += LOW_SHARE * (self._once - self._twice)
        return self._twice


class Timing:
    """Page's cumulative sums of likelihood, if the answer comes this early or late."""

    __slots__ = ("misfit", "steps_ago", "strong", "weak")

    def __init__(self, steps_ago: int) -> None:
        self.steps_ago = steps_ago
        self.misfit = self.weak = self.strong = 0.0

    def update(self, due: float, found: float, variance: float) -> None:
        weight = due / variance
        weak = self.weak + weight * (WEAKEST * due - found)
        strong = self.strong + weight * (found - STRONGEST * due)
        self.weak, self.strong = weak if weak > 0.0 else 0.0, strong if strong > 0.0 else 0.0
        self.misfit += FIT_SHARE * ((found - due) * (found - due) - self.misfit)


class Noise:
    """Measured in flight. A shock that neither a live nor a dead stick explains widens it."""

    __slots__ = ("_if_dead", "effort", "if_healthy", "usual")

    def __init__(self) -> None:
        self.usual = self.if_healthy = self._if_dead = self.effort = 0.0  # Mean squares.

    def variance(self, due: float, found: float, steps: int) -> float:
        missed, usual = found - due, self.usual
        missed2, found2, due2 = missed * missed, found * found, due * due
        self.if_healthy += LATELY_SHARE * (missed2 - self.if_healthy)
        self._if_dead += LATELY_SHARE * (found2 - self._if_dead)
        self.effort += LATELY_SHARE * (due2 - self.effort)
        share = _share(steps)
        if steps > RATE_HZ:  # Or the model's error under a probe would feed the next probe.
            share /= 1.0 + BUSY * self.effort / (usual + 1e-12)
        self.usual = usual = usual + share * (_min(missed2, found2 + usual) - usual)
        # Few samples may flatter it.
        noise = _max(usual * (1.0 + SETTLING_STEPS / steps), _min(self.if_healthy, self._if_dead))
        return noise + MODEL_ERROR * MODEL_ERROR * _max(self.effort, due2) + 1e-12


class Evidence:
    def __init__(
        self, scrutiny: Scrutiny, gain: float, wave_answer: Sequence[float], phase: int
    ) -> None:
        """The model expects `gain` of a unit stick, and `wave_answer` of a few unit WAVEs."""
        self._certain, self._idle_probe, self._phase = scrutiny.certain, scrutiny.idle_probe, phase
        self._gross = scrutiny.gross * max(abs(gain), *wave_answer) + 1e-9
        passed = map(Band(0.0).passed, wave_answer)
        self._wave_power = sum(x * x for x in passed) / len(wave_answer) + 1e-9
        self._bands: tuple[Band, Band] | None = None
        self._noise = Noise()
        # What was found is held back a step. It may be a step early, on time, or 40 ms late.
        self._timings = Timing(0), Timing(1), Timing(3)
        self._dues, self._found = (0.0, 0.0, 0.0, 0.0), 0.0
        self._steps = self._suspect_steps = 0
        self._lasting = self._sudden = self._size = 0.0
        self.doubt = 0.0  # 1 is certainty.

    def update(self, effect: float, surprise: float) -> float:
        """From the stick's part in the model's forecast, and what that missed, the next probe."""
        self._steps += 1
        evidence, noise = self._weigh(effect, surprise), self._noise
        self._lasting += _share(self._steps) * (surprise - self._lasting)
        self._sudden += LATELY_SHARE / 2 * (surprise - self._lasting - self._sudden)
        if self._steps <= SETTLING_STEPS:
            return 0.0
        # The model's error under a probe must not keep that probe going.
        probing = _min(noise.effort, RESONANCE * (self._size * self._size) * self._wave_power)
        ordinary = ODD * noise.usual + PROBE_ERROR * probing + 1e-12
        suspicion = _max(evidence / SUSPECT, noise.if_healthy / ordinary)
        full = math.sqrt(PROBE_EVIDENCE * noise.usual / self._wave_power)
        full = LEAST_PROBE if full < LEAST_PROBE else _min(full, MOST_PROBE)
        strongly = suspicion > 1.0 or self._size > STRONG_PROBE * full
        self._suspect_steps = self._suspect_steps + 1 if strongly else 0
        if self._suspect_steps == ANSWER_STEPS:  # Until now a sharp gust could pass for a fault.
            for timing in self._timings:
                timing.weak, timing.strong = _min(timing.weak, HUNCH), _min(timing.strong, HUNCH)
        probed = evidence / self._certain if self._suspect_steps > SETTLING_STEPS else 0.0
        self.doubt = _max(probed, abs(self._sudden) / self._gross)
        suspicion2 = suspicion * suspicion
        # Noise that happens to keep step with the probe is outgrown.
        share = _min(self._idle_probe + suspicion2 * suspicion2, 1.0 + evidence / HUNCH)
        wanted = _min(full * share, MOST_PROBE)
        self._size += 0.5 * (wanted - self._size)
        return self._size * WAVE[(self._steps + self._phase) % len(WAVE)]

    def _weigh(self, effect: float, surprise: float) -> float:
        """The evidence under whichever timing is kindest to the stick."""
        self._bands = self._bands or (Band(effect), Band(surprise))
        past, found, (a, b, c) = self._dues, self._found, self._timings
        self._dues = dues = self._bands[0].passed(effect), past[0], past[1], past[2]
        self._found = dues[0] + self._bands[1].passed(surprise)
        best = (
            b if b.misfit <= a.misfit and b.misfit <= c.misfit else a if a.misfit < c.misfit else c
        )
        variance = self._noise.variance(dues[best.steps_ago], found, self._steps)
        if self._steps > SETTLING_STEPS:
            for timing in self._timings:
                timing.update(dues[timing.steps_ago], found, variance)
        weak = b.weak and _min(_min(a.weak, b.weak), c.weak)
        strong = b.strong and _min(_min(a.strong, b.strong), c.strong)
        return _max(weak, strong)


def _share(steps: int) -> float:
    """Of a slow mean, which at first is a plain one."""
    return 1 / steps if steps < USUAL_STEPS else 1 / USUAL_STEPS


# The built-in ones take three times as long, and are wanted fifty times in a step.
def _min(a: float, b: float) -> float:
    return b if b < a else a


def _max(a: float, b: float) -> float:
    return b if b > a else a

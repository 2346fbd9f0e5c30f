"""The measurement: whole episodes on fresh noise, beside the scores to reproduce and to beat.

The winds and the record policies are Koppejan and Whiteson's. Their scores and the baseline's are
means of 32 episodes.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hil.competition.episodes import CRASHED, SCORE, draw, fly
from hil.competition.policy import BASELINE
from hil.competition.rules import MOST_WIND_MPS

EPISODES = 32
BASELINE_SCORE, BASELINE_SD = -984.0, 53.0  # With no wind.
# The record in each wind, which is given north and east, in parts of MOST_WIND_MPS.
RECORDS = {
    (-0.98273, 0.631781): -167.0,
    (-0.045686, 0.579628): -147.6,
    (-0.10253, -0.270641): -93.8,
    (0.762356, 0.283768): -129.8,
    (-0.489788, 0.569548): -161.8,
    (0.999573, 0.149759): -121.4,
    (0.887261, 0.382718): -140.7,
    (-0.150035, -0.841268): -118.0,
    (0.812929, 0.329428): -136.6,
    (-0.431899, -0.645667): -110.0,
}
RECORD = sum(RECORDS.values()) / len(RECORDS)
TARGET = -112.0


class Score(NamedTuple):
    wind_ne_mps: tuple[float, float]
    mean: float
    sd: float  # Of one episode.
    crashes: int


def score(weights: ArrayLike, wind: tuple[float, float], random: np.random.Generator) -> Score:
    """One policy in one wind, which is in parts of MOST_WIND_MPS."""
    wind_ne_mps = MOST_WIND_MPS * wind[0], MOST_WIND_MPS * wind[1]
    episodes = draw(np.array([wind_ne_mps] * EPISODES), random)
    results = fly(np.array([weights], np.float32), episodes)[0]
    scores, crashes = results[SCORE], int(results[CRASHED].sum())
    return Score(wind_ne_mps, float(scores.mean()), float(scores.std(ddof=1)), crashes)


class Results(NamedTuple):
    baseline: Score
    winds: list[Score]  # In the order of RECORDS.

    @property
    def baseline_reproduced(self) -> bool:
        """To within four standard errors of the difference of two means."""
        return abs(self.baseline.mean - BASELINE_SCORE) < 4 * BASELINE_SD * math.sqrt(2 / EPISODES)

    @property
    def mean(self) -> float:
        return sum(wind.mean for wind in self.winds) / len(self.winds)

    @property
    def crashes(self) -> int:
        return sum(wind.crashes for wind in self.winds)

    @property
    def passed(self) -> bool:
        return self.baseline_reproduced and self.mean >= TARGET and self.crashes == 0

    def facts(self) -> dict[str, object]:
        return {
            "baseline": {**self.baseline._asdict(), "reproduced": self.baseline_reproduced},
            "winds": [wind._asdict() for wind in self.winds],
            "mean": self.mean,
            "crashes": self.crashes,
            "passed": self.passed,
        }

    def lines(self) -> list[str]:
        agreement = "as" if self.baseline_reproduced else "UNLIKE"
        records = zip(self.winds, RECORDS.values(), strict=True)
        return [
            f"Baseline controller, no wind: {self.baseline.mean:.0f} (sd {self.baseline.sd:.0f}), "
            f"{agreement} the reference's {BASELINE_SCORE:.0f}",
            f"Our policy, {EPISODES} fresh episodes in each wind:",
            "North m/s  East m/s        Score   Record  Crashes",
            *(
                f"{north:9.2f} {east:9.2f} {mean:12.1f} {record:8.1f} {crashes:8}"
                for ((north, east), mean, _, crashes), record in records
            ),
            f"{'Mean':19} {self.mean:12.1f} {RECORD:8.1f} {self.crashes:8}",
            f"{'Passed' if self.passed else 'Failed'}: "
            f"it takes the baseline's score reproduced, then {TARGET:.0f} or better with no crash",
        ]


def measure(weights: ArrayLike, random: np.random.Generator) -> Results:
    baseline = score(BASELINE, (0.0, 0.0), random)
    return Results(baseline, [score(weights, wind, random) for wind in RECORDS])

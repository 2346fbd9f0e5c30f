"""The verdict on one manoeuvre of a scenario."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hil.bench.flown import Flown
from hil.bench.scenario import Check


class Outcome(NamedTuple):
    """Figures are means over the seeds, but the duration is the longest."""

    scenario: str
    maneuver: str
    wind_mps: float
    failures: list[str]
    error_m: float | None = None
    heading_error_deg: float | None = None
    duration_s: float | None = None
    stick_rates_per_s: list[float] | None = None
    skipped: str | None = None  # Why.
    bench_at_fault: bool = False  # Every flight that failed did so with the bench running late.
    flights: Sequence[dict[str, object]] = ()


def judged(outcome: Outcome, check: Check, flights: Sequence[Flown]) -> Outcome:
    outcome = outcome._replace(flights=[one.facts for one in flights])
    if failed := [one for one in flights if one.failures]:
        seed = f" (seed {failed[0].facts['seed']})" if len(flights) > 1 else ""
        return outcome._replace(
            failures=[f"{text}{seed}" for text in failed[0].failures],
            bench_at_fault=all(one.bench_at_fault for one in failed),
        )
    if not (scores := [one.score for one in flights if one.score]):
        return outcome
    error_m = float(np.mean([one.error_m for one in scores]))
    heading_deg = float(np.mean([one.heading_error_deg for one in scores]))
    duration_s = max(one.duration_s for one in scores)
    timed = outcome.maneuver != "hover"
    faults = {
        "a corner or a turn was missed": not all(one.completed for one in scores),
        f"over {check.max_error_m:g} m": error_m > check.max_error_m,
        f"over {check.max_heading_deg:g}°": heading_deg > check.max_heading_deg,
        f"over {check.max_duration_s:g} s": timed and duration_s > check.max_duration_s,
    }
    return outcome._replace(
        failures=[text for text, happened in faults.items() if happened],
        error_m=error_m,
        heading_error_deg=heading_deg,
        duration_s=duration_s,
        stick_rates_per_s=np.mean([one.stick_rates_per_s for one in scores], axis=0).tolist(),
    )

"""Judging a rider: on fresh noise, and under pushes."""

from statistics import median

import numpy as np

from flightctl.arrays import Array
from hil.bicycle.report import Report
from hil.bicycle.riders import PUSH_NM, Pulse, ride, seeds
from hil.bicycle.tasks import ARRIVED, ENDINGS, FALL_RAD, FELL, UPRIGHT, Rules
from hil.search.workers import in_parallel

PULSES_S, PULSE_TRIALS, RECOVERY_S = np.arange(151) / 500, 100, 5.0
SHARES = {"longest_s_in_90_percent": 0.9, "longest_s_in_50_percent": 0.5}


def judged(weights: Array, rules: Rules, seed: int, rides: int) -> Report:
    fresh = fresh_rides(weights, rules, seed, rides)
    longest = longest_pulses_s(survivors(weights, rules, seed))
    line = "It survives a {:g} N·m pulse of {:.3f} s in 90% of trials, and of {:.3f} s in half."
    return Report(fresh.facts | longest, [*fresh.lines, line.format(PUSH_NM, *longest.values())])


def fresh_rides(weights: Array, rules: Rules, seed: int, count: int) -> Report:
    rides = list(in_parallel(lambda one: ride(weights, rules, one), _fresh_seeds(seed, count)))
    ends = {name: sum(one.ending == code for one in rides) for code, name in enumerate(ENDINGS)}
    ridden_m = [one.seconds * rules.speed_mps for one in rides if one.ending == ARRIVED]
    median_s = median(one.seconds for one in rides)
    facts = {
        "rides": count,
        **ends,
        "arrived_within_1_km": sum(metres <= 1000 for metres in ridden_m),
        "ridden_m": [min(ridden_m), max(ridden_m)] if ridden_m else None,
        "median_s": median_s,
    }
    endings = ", ".join(f"{number} {name}" for name, number in ends.items() if number)
    lines = [f"Of {count} fresh rides: {endings}, in a median {median_s:.1f} s."]
    if ridden_m:
        lines.append(f"Those that arrived rode {min(ridden_m):.1f} to {max(ridden_m):.1f} m.")
    return Report(facts, lines)


def survivors(weights: Array, rules: Rules, seed: int) -> Array:
    """The share of trials, for each of PULSES_S. A ride that ends before its pulse is left out."""
    rules = rules._replace(fall_rad=FALL_RAD)  # The same for every rider.
    drawn = zip(_fresh_seeds(seed, PULSE_TRIALS), np.linspace(8, 12, PULSE_TRIALS), strict=True)
    trials = [trial for trial in drawn if ride(weights, rules, *trial).ending == UPRIGHT]
    survived = np.zeros(len(PULSES_S))
    for index, lasts_s in enumerate(PULSES_S):
        for number, (one, at_s) in enumerate(trials):
            pulse = Pulse(PUSH_NM * (-1) ** number, at_s, lasts_s)
            survived[index] += ride(weights, rules, one, at_s + RECOVERY_S, pulse).ending != FELL
        if not survived[index]:
            break
    return survived / max(len(trials), 1)


def longest_pulses_s(survived: Array) -> dict[str, float]:
    """That at least each of SHARES of the trials survive."""
    return {name: PULSES_S[survived >= share].max(initial=0.0) for name, share in SHARES.items()}


def _fresh_seeds(seed: int, count: int) -> list[int]:
    """From a stream that no training uses."""
    return seeds(np.random.default_rng([seed, 1]), count)

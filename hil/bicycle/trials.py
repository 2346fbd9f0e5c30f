"""Judging a rider: on fresh noise, under pushes, and beside a person."""

from collections.abc import Callable, Iterator, Sequence
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple, TypeVar

import numpy as np

from flightctl.arrays import Array
from hil.bicycle.randlov import Bike
from hil.bicycle.riders import COLUMNS, PUSH_NM, Pulse, act, ride, seeds
from hil.bicycle.tasks import ARRIVED, ENDINGS, FALL_RAD, FELL, Rules, standing

Job = TypeVar("Job")
Result = TypeVar("Result")
PULSES_S, PULSE_TRIALS, RECOVERY_S = np.arange(151) / 500, 100, 5.0


def in_parallel(work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    with ThreadPool() as pool:  # Unlike an executor's, its threads do not hold up Ctrl-C.
        yield from pool.imap(work, jobs)


def fresh_seeds(seed: int, count: int) -> list[int]:
    """From a stream that no training uses."""
    return seeds(np.random.default_rng([seed, 1]), count)


def fresh_rides(weights: Array, rules: Rules, seed: int, count: int) -> dict[str, Any]:
    rides = list(in_parallel(lambda one: ride(weights, rules, one), fresh_seeds(seed, count)))
    ridden_m = [one.seconds * rules.speed_mps for one in rides if one.ending == ARRIVED]
    return {
        "rides": count,
        **{name: sum(one.ending == code for one in rides) for code, name in enumerate(ENDINGS)},
        "arrived_within_1_km": sum(metres <= 1000 for metres in ridden_m),
        "ridden_m": [min(ridden_m), max(ridden_m)] if ridden_m else None,
        "median_s": float(np.median([one.seconds for one in rides])),
    }


class Sturdiness(NamedTuple):
    survived: Array  # The share of trials, for each of PULSES_S.

    def longest_s(self, share: float) -> float:
        """The longest pulse that at least this share of trials survive."""
        return float(PULSES_S[self.survived >= share].max(initial=0.0))

    def share(self, pulse_s: float) -> float:
        return float(np.interp(pulse_s, PULSES_S, self.survived))


def pushed(weights: Array, rules: Rules, seed: int) -> Sturdiness:
    """Every rider falls at the same tilt here. A ride that ends before its pulse is left out."""
    rules = rules._replace(fall_rad=FALL_RAD)
    trials = list(
        zip(fresh_seeds(seed, PULSE_TRIALS), np.linspace(8, 12, PULSE_TRIALS), strict=True)
    )
    trials = [(one, at_s) for one, at_s in trials if not ride(weights, rules, one, at_s).ending]
    survived = np.zeros(len(PULSES_S))
    for index, lasts_s in enumerate(PULSES_S):
        for number, (one, at_s) in enumerate(trials):
            pulse = Pulse(PUSH_NM * (-1) ** number, at_s, lasts_s)
            survived[index] += ride(weights, rules, one, at_s + RECOVERY_S, pulse).ending != FELL
        if not survived[index]:
            break
    return Sturdiness(survived / max(len(trials), 1))


def manner(track: Array, ending: str, rules: Rules) -> dict[str, Any]:
    """How a ride went."""
    column = dict(zip(COLUMNS, track.T, strict=True))
    sides = np.sign(column["torque_nm"][column["torque_nm"] != 0])
    seconds = len(track) * rules.step_s
    return {
        "ending": ending,
        "seconds": seconds,
        "ridden_m": seconds * rules.speed_mps,
        "rms_tilt_deg": float(np.degrees(np.sqrt(np.mean(column["tilt_rad"] ** 2)))),
        "mean_torque_nm": float(np.abs(column["torque_nm"]).mean()),
        "reversals_per_s": int(np.count_nonzero(np.diff(sides))) / seconds,
    }


def agreement(weights: Array, rules: Rules, track: Array) -> float | None:
    """Of the steps in which a person steered, the share where the agent would steer alike."""
    chances = np.random.default_rng(0)
    alike = [
        act(weights, rules, standing(rules, Bike(*bike)), chances.random())[0] * torque_nm > 0
        for *bike, torque_nm, _ in track.tolist()
        if torque_nm
    ]
    return float(np.mean(alike)) if alike else None

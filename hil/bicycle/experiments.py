"""The experiments of Cam, Dembia and Israeli (2013), over many seeds and with 95% intervals."""

from collections.abc import Callable, Sequence
from functools import partial
from math import atan2, degrees, hypot
from typing import Any, NamedTuple

import numpy as np
from plotly.graph_objects import Figure
from scipy.stats import binomtest

from flightctl.page import PALETTE, section
from hil.bicycle import kilometre
from hil.bicycle.files import Agent
from hil.bicycle.lessons import Lesson, train
from hil.bicycle.report import Report
from hil.bicycle.tasks import Course
from hil.bicycle.trials import PULSES_S, SHARES, longest_pulses_s, survivors
from hil.search.workers import in_parallel

# The published two, then the first one's bearing nearer and farther, then its distance abeam.
GOALS_M = (20.0, 50.0), (40.0, 50.0), (10.0, 25.0), (40.0, 100.0), (50.0, 20.0)
PULSES_MS = 20, 40, 50
SHAPINGS = {f"C {c}": (c, 0.0) for c in (0.05, 0.1, 0.2)} | {"C 0.1, cross": (0.1, 20.0)}


class Estimate(NamedTuple):
    """None is beyond the last episode."""

    value: float | None
    low: float | None
    high: float | None

    def __str__(self) -> str:
        value, low, high = ("never" if one is None else f"{round(one, 3):g}" for one in self)
        return "never" if self.low is None else f"{value} ({low} to {high})"


def share(values: Sequence[float]) -> Estimate:
    test = binomtest(int(sum(values)), len(values))
    return Estimate(test.statistic, *test.proportion_ci(0.95, "wilson"))


def _bootstrap(statistic: Callable[..., Any], values: Sequence[float]) -> Estimate:
    draws = statistic(np.random.default_rng(0).choice(values, (10_000, len(values))), axis=1)
    found = statistic(values), *np.quantile(draws, [0.025, 0.975], method="nearest")
    return Estimate(*(float(one) if np.isfinite(one) else None for one in found))


mean, median = partial(_bootstrap, np.mean), partial(_bootstrap, np.median)


class Experiment(NamedTuple):
    claim: str
    measures: dict[str, Callable[[Sequence[float]], Estimate]]
    arms: dict[tuple[str, str], Callable[[int], Sequence[float]]]  # By case and arm; of a seed.


def _first_success(lesson: Lesson, seed: int) -> tuple[float, float]:
    successes = train(lesson, seed).successes
    return bool(successes), min(successes, default=np.inf)


def _arrivals(course: Course, seed: int) -> tuple[float]:
    return (len(train(Lesson(course, keep_going=True), seed).successes),)


def _pulses(trained: Callable[[int], Agent], seed: int) -> tuple[float, ...]:
    agent = trained(seed)
    survived = survivors(agent.weights(), agent.course.rules, seed)
    shares = np.interp(np.divide(PULSES_MS, 1000), PULSES_S, survived)
    return *longest_pulses_s(survived).values(), *shares


def _goal(x_m: float, y_m: float) -> str:
    return f"({x_m:g}, {y_m:g}): {hypot(x_m, y_m):.0f} m at {degrees(atan2(x_m, y_m)):.0f}°"


_BALANCE, _GOTO = Lesson(Course("balance")), Lesson(Course("goto"))
EXPERIMENTS = {
    "annealing": Experiment(
        "Annealing is essential, and go-to needs it slower than balance does.",
        {"succeeded": share, "median_episodes": median},
        {
            (lesson.course.task, arm): partial(_first_success, lesson)
            for arm, lesson in (
                ("annealed", _BALANCE),
                ("constant", _BALANCE._replace(annealing=0)),
                ("constant, greedy", _BALANCE._replace(annealing=0, epsilon=0.0)),
                ("annealed", _GOTO),
                ("constant", _GOTO._replace(annealing=0)),
                ("annealed as balance", _GOTO._replace(annealing=700)),
            )
        },
    ),
    "shaping": Experiment(
        "The best heading weight C is 0.1 for the goal (20, 50), and 0.05 for (40, 50).",
        {"mean_arrivals": mean},
        {
            (_goal(*goal_m), arm): partial(_arrivals, Course("shaped", goal_m, 0.0, *weights))
            for goal_m in GOALS_M
            for arm, weights in SHAPINGS.items()
        },
    ),
    "disturbance": Experiment(
        "The agent rejects steering disturbances of five times its own torque.",
        dict.fromkeys(SHARES, median) | {f"survive_{ms}_ms": mean for ms in PULSES_MS},
        {
            ("10 N·m pulse", "SARSA"): partial(_pulses, lambda seed: train(_BALANCE, seed).agent),
            ("10 N·m pulse", "PEGASUS"): partial(_pulses, kilometre.train),
        },
    ),
}
Findings = dict[tuple[str, str], dict[str, Estimate]]


def conduct(experiment: Experiment, seeds: range, show: Callable[[float], None]) -> Report:
    findings: Findings = {}
    arms, lines = [], [f"Published: {experiment.claim}"]
    for (case, arm), trial in experiment.arms.items():
        columns = zip(*in_parallel(trial, seeds), strict=True)
        pairs = zip(experiment.measures.items(), columns, strict=True)
        findings[case, arm] = found = {name: estimate(values) for (name, estimate), values in pairs}
        arms.append({"case": case, "arm": arm} | {k: one._asdict() for k, one in found.items()})
        measured = (f"{measure.replace('_', ' ')} {one}" for measure, one in found.items())
        lines.append(f"{case}, {arm}: {', '.join(measured)}")
        show(len(arms))
    lines.append(f"Each arm is {len(seeds)} runs, and each range a 95% interval.")
    figures = [_intervals(measure, findings) for measure in experiment.measures]
    return Report({"runs": len(seeds), "arms": arms}, lines, figures)


def _intervals(measure: str, findings: Findings) -> str:
    figure = Figure(layout={"colorway": PALETTE, "height": 380})
    for arm in dict.fromkeys(arm for _, arm in findings):
        cases = {case: found[measure] for (case, one), found in findings.items() if one == arm}
        value, low, high = np.array(list(cases.values()), float).T
        bars = {"array": high - value, "arrayminus": value - low}
        figure.add_bar(x=list(cases), y=value, error_y=bars, name=arm)
    return section(measure.replace("_", " ").capitalize(), "With 95% intervals.", figure)

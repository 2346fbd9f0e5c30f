"""Runs of SARSA, in rehearsals of ten learning episodes and one greedy one."""

import time
from collections.abc import Callable
from functools import partial
from math import inf
from statistics import mean, median
from typing import NamedTuple

import numpy as np

from flightctl.defaults import EPSILON
from hil.bicycle.files import Agent, Checkpoint
from hil.bicycle.report import Report, curves, tyre_tracks
from hil.bicycle.riders import TABLE, ride, seeds, tracked
from hil.bicycle.sarsa import learn
from hil.bicycle.tasks import ARRIVED, BALANCE, UPRIGHT, Course
from hil.search.workers import in_parallel

FIRST_RATE, REHEARSAL, LATE_REHEARSALS, CURVES_DRAWN = 0.5, 10, 50, 6
ANNEALING = {"balance": 700.0, "goto": 1930.0, "shaped": 1930.0}
EPISODES = {"balance": 5000, "goto": 8000, "shaped": 5500}


class Lesson(NamedTuple):
    course: Course
    episodes: int | None = None
    annealing: float | None = None  # The episodes in which the rate falls by e; 0 for constant.
    epsilon: float = EPSILON
    keep_going: bool = False  # After the first success.


class Run(NamedTuple):
    agent: Agent  # Kept after 10, 20, 40... episodes, at the first success and at the end.
    curve: dict[int, float]  # The greedy episode's return, by the learning episodes before it.
    successes: list[int]  # Likewise.
    steps: int
    cpu_s: float  # Of those steps.


def train(lesson: Lesson, seed: int) -> Run:
    task, rules = lesson.course.task, lesson.course.rules
    annealing = ANNEALING[task] if lesson.annealing is None else lesson.annealing
    episodes = lesson.episodes or EPISODES[task]
    rates = FIRST_RATE * np.exp(-np.arange(episodes) / (annealing or np.inf))
    table, random = np.zeros(TABLE), np.random.default_rng(seed)
    checkpoints, curve, successes, cpu_s = [], {}, [], 0.0
    steps = learn(table, rules, rates[:0], lesson.epsilon, 0)  # Compiles, off the clock.
    for number, first in enumerate(range(0, episodes, REHEARSAL), 1):
        done, (learning, riding) = min(first + REHEARSAL, episodes), seeds(random, 2)
        began_s = time.thread_time()
        steps += learn(table, rules, rates[first:done], lesson.epsilon, learning)
        cpu_s += time.thread_time() - began_s
        outcome = ride(table, rules, riding)
        curve[done] = outcome.discounted
        if outcome.ending == (UPRIGHT if rules.task == BALANCE else ARRIVED):
            successes.append(done)
        last = done == episodes or (successes and not lesson.keep_going)
        if last or number.bit_count() == 1 or successes == [done]:
            checkpoints.append(Checkpoint.of(done, table, riding))
        if last:
            break
    agent = Agent(course=lesson.course, seed=seed, checkpoints=checkpoints)
    return Run(agent, curve, successes, steps, cpu_s)


def taught(lesson: Lesson, run_seeds: range, show: Callable[[float], None]) -> Report:
    """How all the runs went, with the first one's agent."""
    runs: list[Run] = []
    for run in in_parallel(partial(train, lesson), run_seeds):
        # Only the first agent is worth its memory.
        runs.append(run._replace(agent=runs[0].agent) if runs else run)
        show(len(runs))
    firsts = [min(run.successes, default=None) for run in runs]
    middle = median(first or inf for first in firsts)
    succeeded = middle < inf
    speed = sum(run.steps for run in runs) / sum(run.cpu_s for run in runs)
    facts: dict[str, object] = {
        "episodes_to_success": firsts,
        "steps_per_s": speed,
        "median_episodes": middle if succeeded else None,
    }
    lines = [
        f"{sum(map(bool, firsts))} of {len(runs)} runs succeeded"
        + (f", after a median of {middle:.0f} episodes." if succeeded else "."),
        f"It learned at {speed / 1e6:.1f} million steps a second on one core.",
    ]
    if lesson.keep_going:
        counts, last = [len(run.successes) for run in runs], list(runs[0].curve)[-LATE_REHEARSALS:]
        late = [len(set(last) & set(run.successes)) / len(last) for run in runs]
        facts |= {"successes": counts, "late_success_share": late}
        lines.append(
            f"On average {mean(counts):.1f} greedy episodes succeeded, "
            f"and {mean(late):.0%} of the last {len(last)}."
        )
    return Report(facts, lines, _figures(runs), succeeded, runs[0].agent)


def _figures(runs: list[Run]) -> tuple[str, str]:
    agent, rules = runs[0].agent, runs[0].agent.course.rules
    drawn = {f"seed {seed}": run.curve for seed, run in enumerate(runs[:CURVES_DRAWN], agent.seed)}
    tracks = {
        f"after {kept.after}": tracked(agent.weights(index), rules, kept.ride_seed)[1]
        for index, kept in enumerate(agent.checkpoints)
    }
    return (
        curves("Learning curve", "Learning episodes", "Greedy discounted return", drawn),
        tyre_tracks(f"Greedy episodes of seed {agent.seed}.", rules, tracks),
    )

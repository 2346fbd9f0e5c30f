"""Runs of SARSA, in rehearsals of ten learning episodes and one greedy one."""

import time
from collections.abc import Callable
from functools import partial
from math import inf
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import numpy as np

from flightctl.files import write_stored
from hil.bicycle.files import Agent, Checkpoint
from hil.bicycle.report import Report, curves, tyre_tracks
from hil.bicycle.riders import TABLE, ride, seeds, tracked
from hil.bicycle.sarsa import learn, no_traces
from hil.bicycle.tasks import ARRIVED, BALANCE, UPRIGHT, Course
from hil.search.workers import in_parallel

FIRST_RATE, REHEARSAL, LATE_REHEARSALS, CURVES_DRAWN = 0.5, 10, 50, 6
ANNEALING = {"balance": 700.0, "goto": 1930.0, "shaped": 1930.0}
EPISODES = {"balance": 5000, "goto": 8000, "shaped": 5500}


class Lesson(NamedTuple):
    course: Course
    episodes: int | None = None
    annealing: float | None = None  # The episodes in which the rate falls by e; 0 for constant.
    epsilon: float = 0.1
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
    table, traces, random = np.zeros(TABLE), no_traces(), np.random.default_rng(seed)
    checkpoints, curve, successes, cpu_s = [], {}, [], 0.0
    steps = learn(table, traces, rules, rates[:0], lesson.epsilon, 0)  # Compiles, off the clock.
    for number, first in enumerate(range(0, episodes, REHEARSAL), 1):
        done, (learning, riding) = min(first + REHEARSAL, episodes), seeds(random, 2)
        began_s = time.thread_time()
        steps += learn(table, traces, rules, rates[first:done], lesson.epsilon, learning)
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


def taught(
    lesson: Lesson, run_seeds: range, show: Callable[[float], None], output: Path | None
) -> Report:
    """How all the runs went. The first one's agent goes to `output`."""
    runs: list[Run] = []
    for run in in_parallel(partial(train, lesson), run_seeds):
        agent = runs[0].agent if runs else run.agent  # Only the first is worth its memory.
        runs.append(run._replace(agent=agent))
        show(len(runs))
    if output:
        write_stored(output, agent)

    firsts = [min(run.successes, default=None) for run in runs]
    middle = median(first or inf for first in firsts)
    speed = sum(run.steps for run in runs) / sum(run.cpu_s for run in runs)
    facts: dict[str, object] = {"episodes_to_success": firsts, "steps_per_s": speed}
    facts["median_episodes"] = middle if middle < inf else None
    lines = [
        f"{sum(map(bool, firsts))} of {len(runs)} runs succeeded"
        + (f", after a median of {middle:.0f} episodes." if middle < inf else "."),
        f"It learned at {speed / 1e6:.1f} million steps a second on one core.",
    ]
    if lesson.keep_going:
        counts, last = [len(run.successes) for run in runs], list(run.curve)[-LATE_REHEARSALS:]
        late = [len(set(last) & set(run.successes)) / len(last) for run in runs]
        facts |= {"successes": counts, "late_success_share": late}
        lines.append(
            f"On average {mean(counts):.1f} greedy episodes succeeded, "
            f"and {mean(late):.0%} of the last {len(last)}."
        )
    drawn = {f"seed {n}": run.curve for n, run in zip(run_seeds[:CURVES_DRAWN], runs, strict=False)}
    rules = lesson.course.rules
    tracks = {
        f"after {kept.after}": tracked(agent.weights(index), rules, kept.ride_seed)[1]
        for index, kept in enumerate(agent.checkpoints)
    }
    figures = (
        curves("Learning curve", "Learning episodes", "Greedy discounted return", drawn),
        tyre_tracks(f"Greedy episodes of seed {agent.seed}.", rules, tracks),
    )
    return Report(facts, lines, figures, middle < inf)

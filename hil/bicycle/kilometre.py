"""The ride to a goal 1 km away, as a task for the search."""

import time
from collections.abc import Callable
from math import cos, pi, sin

import numpy as np

from flightctl.arrays import Array
from flightctl.defaults import KILOMETRE_EVALUATIONS
from hil.bicycle.files import Agent, Checkpoint
from hil.bicycle.report import Report, curves, tyre_tracks
from hil.bicycle.riders import GAINS, NO_PULSE, PUSH_NM, Pulse, ride, seeds, tracked
from hil.bicycle.tasks import FALL_RAD, FELL, Course
from hil.bicycle.trials import fresh_rides
from hil.search.pegasus import Progress, search

COURSE = Course("kilometre")
# How far the search may plausibly move each gain. A shift on tilt or steer can weave.
SPREADS = np.array([[10.0, 10.0, 10.0, 5.0, 10.0], [0.0, 5.0, 0.0, 0.0, 5.0]])
GAIN_COST_M = 0.002  # Without it, the gains grow until the controls chatter.
TURNS, TURN_S, TILT_MARGIN = 8, 15.0, 0.9
PUSHED_S, PULSES_S = 6.0, (0.025, 0.035, 0.041, 0.044, 0.045)  # Rungs for the search to climb.


class Kilometre:
    """Metres gained on goals all around, and on one ahead through a push. A fall costs 20 to 40."""

    size = GAINS[0] * GAINS[1]

    def __init__(self, random: np.random.Generator) -> None:
        rules = COURSE.rules
        careful = rules._replace(fall_rad=TILT_MARGIN * rules.fall_rad)
        ahead = rules._replace(fall_rad=FALL_RAD, goal_m=(0.0, 1000.0))
        self._scenarios = []
        for index, seed in enumerate(seeds(random, TURNS)):
            bearing = 2 * pi * (index + 0.5) / TURNS
            turn = careful._replace(goal_m=(1000 * sin(bearing), 1000 * cos(bearing)))
            self._scenarios.append((turn, seed, TURN_S, NO_PULSE))
        for index, seed in enumerate(seeds(random, len(PULSES_S))):
            pulse = Pulse(PUSH_NM * (-1) ** index, 1.0, PULSES_S[index])
            self._scenarios.append((ahead, seed, PUSHED_S, pulse))

    def returns(self, points: Array) -> Array:
        gained_m = np.array([self._gained_m(_weights_of(point)) for point in points])
        returns: Array = gained_m - GAIN_COST_M * (points**2).sum(axis=1)
        return returns

    def _gained_m(self, weights: Array) -> float:
        total_m = 0.0
        for rules, seed, seconds, pulse in self._scenarios:
            outcome = ride(weights, rules, seed, seconds, pulse)
            fall_m = (outcome.ending == FELL) * (40 - 20 * outcome.seconds / seconds)
            total_m += outcome.total - fall_m
        return total_m / len(self._scenarios)


def _weights_of(point: Array) -> Array:
    weights: Array = SPREADS * point.reshape(GAINS)
    return weights


def train(
    seed: int, evaluations: int = KILOMETRE_EVALUATIONS, progress: Progress | None = None
) -> Agent:
    best = search(Kilometre(np.random.default_rng(seed)), evaluations, seed, progress)
    final = Checkpoint.of(best.evaluations, _weights_of(best.point), 0)
    return Agent(course=COURSE, seed=seed, checkpoints=[final])


def searched(seed: int, evaluations: int, rides: int, show: Callable[[float], None]) -> Report:
    curve: dict[int, float] = {}

    def progress(done: int, best: float) -> None:
        curve[done] = best
        show(done)

    began_s, began_cpu_s = time.monotonic(), time.process_time()
    agent = train(seed, evaluations, progress)
    took = {"train_s": time.monotonic() - began_s, "train_cpu_s": time.process_time() - began_cpu_s}
    weights, rules = agent.weights(), COURSE.rules
    fresh = fresh_rides(weights, rules, seed, rides)
    tracks = {f"ride {n + 1}": tracked(weights, rules, n)[1] for n in range(3)}
    figures = (
        curves("Learning curve", "Evaluations", "Metres gained", {"best": curve}),
        tyre_tracks("On fresh noise.", rules, tracks),
    )
    lines = [*fresh.lines, f"Trained in {took['train_s']:.1f} s."]
    passed = fresh.facts["arrived_within_1_km"] >= 0.99 * rides
    return Report(fresh.facts | took, lines, figures, passed, agent)

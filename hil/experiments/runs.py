"""Trains and flies what the experiments need. Every flight is on the R-50, never on the model."""

import zlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from flightctl.arrays import Array
from flightctl.control.policy import Policy
from flightctl.model.file import Model
from flightctl.paths.maneuver import FIGURES, choose
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.setup import Setup
from hil.aircraft.hangar import hangar_of
from hil.aircraft.noise import LIGHT_GUSTS
from hil.aircraft.r50 import REFERENCE
from hil.bench.lockstep import lockstep
from hil.bench.piloted import PilotedLog, model_by_flying
from hil.bench.score import Score
from hil.bench.trial import Trial
from hil.bench.world import World
from hil.search.helicopter import Helicopter
from hil.search.pegasus import search
from hil.search.train import Options, train, train_on

HANGAR = hangar_of(REFERENCE)
SEEDS = range(3)
FRESH_SETS = 16
BUDGET_SHARES = 1 / 24, 1 / 8, 1 / 3
STAGES = 5


@dataclass(frozen=True)
class Runs:
    """Each list of scores has one for each of SEEDS."""

    hovers: dict[str, list[Score]]
    tracks: dict[str, list[Score]]
    triangles: dict[str, list[Score]]
    z_delay_s: float
    rewards: dict[str, dict[str, list[Score]]]
    budgets: list[int]
    returns: dict[str, list[float]]  # After each budget, on scenarios that no search saw.


class Forgetful(Helicopter):
    """Meets other random numbers at each evaluation, as a search without PEGASUS would."""

    def __init__(self, model: Model, random: np.random.Generator) -> None:
        super().__init__(model, random, published=True)
        self._sets = [self.draw(random) for _ in range(FRESH_SETS)]

    def returns(self, points: Array) -> Array:
        drawn = (self._sets[zlib.crc32(point.tobytes()) % FRESH_SETS] for point in points)
        pairs = zip(self.weights(points), drawn, strict=True)
        return np.concatenate([self.mean_returns(weights[None], one) for weights, one in pairs])


def run_all(options: Options, progress: Callable[[float], None]) -> Runs:
    model = model_by_flying(HANGAR, PilotedLog())
    full = train(model, options)
    hovers = {"flightctl": _flown(full, "hover"), "scripted pilot": list(map(_by_pilot, SEEDS))}
    tracks = {figure: _flown(full, figure) for figure in FIGURES}

    def published(stage: int, z_delay: bool = True, lag_weight: float = 0.0) -> Policy:
        progress(stage)
        random = np.random.default_rng(options.seed)
        task = Helicopter(model, random, published=True)
        task.reward = task.reward._replace(lag_weight=lag_weight)
        spreads = task.first.spreads
        guidance = spreads.guidance._replace(z_delay_s=z_delay * spreads.guidance.z_delay_s)
        task.start_from(task.first._replace(spreads=spreads._replace(guidance=guidance)))
        return train_on(task, replace(options, policy_class="paper", rounds=1), random)

    paper, undelayed = published(1), published(2, z_delay=False)
    chasing = published(3, lag_weight=1.0)  # An int would compile the rollouts again.
    rewards = {
        name: {figure: _flown(policy, figure) for figure in FIGURES}
        for name, policy in (("projection", paper), ("setpoint", chasing))
    }
    triangles = {
        "without z-delay": _flown(undelayed, "triangle"),
        "with z-delay": rewards["projection"]["triangle"],
    }
    progress(4)
    budgets = [round(share * options.evaluations) for share in BUDGET_SHARES]
    returns = _fixed_and_fresh(model, budgets, options.seed)
    return Runs(hovers, tracks, triangles, paper.z_delay_s, rewards, budgets, returns)


def _flown(policy: Policy, maneuver: str) -> list[Score]:
    setup = Setup(policy, plan=choose(maneuver).plan)
    trials = [Trial(World(HANGAR, LIGHT_GUSTS, seed), setup.plan) for seed in SEEDS]
    for trial in trials:
        deque(lockstep(trial, Endpoint(setup)), maxlen=0)
    return list(map(_score, trials))


def _by_pilot(seed: int) -> Score:
    trial = Trial(World(HANGAR, LIGHT_GUSTS, seed), by_pilot=True)
    while not trial.over:
        trial.step(b"")
    return _score(trial)


def _score(trial: Trial) -> Score:
    score = trial.result().score
    assert score is not None  # The R-50 outlasts the time to settle even with no one flying it.
    return score


def _fixed_and_fresh(model: Model, budgets: list[int], seed: int) -> dict[str, list[float]]:
    fixed = Helicopter(model, np.random.default_rng(seed), published=True)
    unseen = fixed.draw(np.random.default_rng(seed + 1))

    def reached(task: Helicopter, budget: int) -> float:
        points = [search(task, budget, one, optimiser="random-walk").point for one in SEEDS]
        return float(np.median(task.mean_returns(task.weights(np.array(points)), unseen)))

    tasks = {"fixed": fixed, "fresh": Forgetful(model, np.random.default_rng(seed))}
    return {name: [reached(task, budget) for budget in budgets] for name, task in tasks.items()}

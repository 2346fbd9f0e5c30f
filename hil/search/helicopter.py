"""The helicopter as a task for the search, and training from a model to a policy."""

import itertools

import numpy as np

from flightctl.arrays import Array
from flightctl.control.policy import Policy, Training, policy_of
from flightctl.errors import InputError
from flightctl.model.file import Model
from flightctl.state import as_sticks
from hil.aircraft.feel import feel_of
from hil.aircraft.learned import Learned
from hil.search import scenarios
from hil.search.first_guess import LOOK_AHEADS_S, guess, power_of, with_reach
from hil.search.pegasus import Progress, search
from hil.simulator.layout import Scenarios, flatten, plant_of, unflatten
from hil.simulator.rollout import CRASHED, POSITION_M2, RETURN, rollouts

EVALUATIONS = 12_000
PRIOR = 3.0


class Helicopter:
    def __init__(self, model: Model, random: np.random.Generator) -> None:
        feel = feel_of(lambda: Learned(model))
        self.power = power_of(feel)
        self._plant = plant_of(model.dynamics)
        self._scenarios = scenarios.draw(model, self.power, scenarios.TRAINING, random)
        guesses = [guess(feel, times_s) for times_s in itertools.product(LOOK_AHEADS_S, repeat=3)]
        weights = np.vstack([with_reach(flatten(one.network)[None], one) for one in guesses])
        self._first = guesses[self._mean_returns(weights).argmax()]
        self._start, spreads = flatten(self._first.network), flatten(self._first.spreads)
        self._directions = np.diag(spreads)[spreads > 0]
        self.size = len(self._directions)

    def returns(self, points: Array) -> Array:
        # A weight that does not earn its move stays put, rather than fit these scenarios' chance.
        moved: Array = PRIOR * (points**2).sum(axis=1)
        return self._mean_returns(self.weights(points)) - moved

    def weights(self, points: Array) -> Array:
        return with_reach(self._start + points @ self._directions, self._first)

    def results(self, weights: Array, others: Scenarios | None = None) -> Array:
        power = as_sticks(self.power.tolist())
        results = rollouts(
            weights.astype(np.float32), self._plant, power, others or self._scenarios
        )
        return results[..., : scenarios.COUNT]

    def _mean_returns(self, weights: Array) -> Array:
        returns: Array = self.results(weights)[:, RETURN].mean(axis=1)
        return returns


def train(
    model: Model, seed: int, evaluations: int = EVALUATIONS, progress: Progress | None = None
) -> Policy:
    for problem in model.problems:
        logs = ", ".join(log.name for log in model.origin.logs)
        raise InputError(logs, problem.cause, problem.remedy)
    random = np.random.default_rng(seed)
    task = Helicopter(model, random)
    best = search(task, evaluations, seed, progress)
    weights = task.weights(best.point[None])
    fresh = task.results(weights, scenarios.draw(model, task.power, scenarios.PROVING, random))[0]
    error_m = float(np.sqrt(fresh[POSITION_M2].mean()))
    training = Training(
        seed, best.evaluations, best.mean_return, error_m, int(fresh[CRASHED].sum())
    )
    return policy_of(unflatten(weights[0]), model.dynamics, model.origin, training)

"""The helicopter as a task for the search."""

import itertools

import numpy as np

from flightctl.arrays import Array
from flightctl.control.network import Network
from flightctl.model.file import Model
from flightctl.state import as_sticks
from hil.aircraft.hangar import hangar_of
from hil.search.classes import as_published, directions_of
from hil.search.courses import courses, for_training
from hil.search.first_guess import LOOK_AHEADS_S, Guess, guess, power_of, with_reach
from hil.search.scenarios import COUNT, STEPS, TRAINING, Conditions, Draw
from hil.search.workers import Threads
from hil.simulator.layout import Scenarios, plant_of, weights_of
from hil.simulator.reward import Reward
from hil.simulator.rollout import RETURN, rollouts

HOVERS = 14  # The first scenarios hover, and the rest fly figures.
PRIOR = 3.0
LAG_WEIGHT = 0.3


class Helicopter:
    def __init__(self, model: Model, random: np.random.Generator, published: bool = False) -> None:
        self.model, self._plant, self._published = model, plant_of(model.dynamics), published
        self._feel = hangar_of(model).feel
        self.power = power_of(self._feel)
        self.courses = for_training(model.dynamics, self._feel)
        # The published network cannot help trailing, so for it lag is free.
        self.reward = Reward(as_sticks(self.power.tolist()), 0.0 if published else LAG_WEIGHT)
        if published:
            self.courses = self.courses[:1]
        self.scenarios = self.draw(random)
        guesses = [self.guess(times_s) for times_s in itertools.product(LOOK_AHEADS_S, repeat=3)]
        weights = np.vstack([with_reach(weights_of(one.network)[None], one) for one in guesses])
        with Threads().sharing(lambda rows: self.mean_returns(rows, self.scenarios)) as returns_of:
            self.start_from(guesses[returns_of(weights).argmax()])

    def guess(self, look_aheads_s: tuple[float, ...]) -> Guess:
        full = guess(self._feel, look_aheads_s)
        return as_published(full) if self._published else full

    def draw(self, random: np.random.Generator, conditions: Conditions = TRAINING) -> Scenarios:
        draw = Draw(self.model, self.power, conditions, STEPS, random)
        # On a figure a wrong gain spoils the feed-forward, which no weight can put right.
        draw.gains[:, HOVERS:] **= 0.5
        figures = itertools.islice(itertools.cycle(self.courses), COUNT - HOVERS)
        return draw.scenarios([*[courses().hover] * HOVERS, *figures], STEPS)

    def start_from(self, first: Guess, network: Network | None = None) -> None:
        """Put the search's origin at this guess, or at a network that was trained from it."""
        self.first, self._start = first, weights_of(network or first.network)
        self._directions = directions_of(first)
        self.size = len(self._directions)

    def returns(self, points: Array) -> Array:
        # A weight that does not earn its move stays put, rather than fit these scenarios' chance.
        moved: Array = PRIOR * (points**2).sum(axis=1)
        return self.mean_returns(self.weights(points), self.scenarios) - moved

    def weights(self, points: Array) -> Array:
        return with_reach(self._start + points @ self._directions, self.first)

    def mean_returns(self, weights: Array, drawn: Scenarios) -> Array:
        results = rollouts(weights.astype(np.float32), self._plant, self.reward, drawn)
        returns: Array = results[:, RETURN, :COUNT].mean(axis=1)
        return returns

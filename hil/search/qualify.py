"""Proving a policy, on scenarios and models that the search never saw."""

import numpy as np

from flightctl.arrays import Array
from flightctl.control.network import Network
from flightctl.control.qualification import Margins, Proof, Qualification
from flightctl.model.file import Model
from flightctl.state import CONTROLS, RATE_HZ, STEP_S
from hil.search.courses import Course, courses, is_covered
from hil.search.scenarios import COUNT, PROVING, STEPS, Draw
from hil.search.workers import in_parallel
from hil.simulator.layout import Plant, Scenarios, plant_of, weights_of
from hil.simulator.reward import Reward
from hil.simulator.rollout import (
    CRASHED,
    HEADING_RAD2,
    POSITION_M2,
    STICK_CHANGE2,
    UNFINISHED,
    rollouts,
)

TOLERANCE_M = 0.5  # RMS, for any one flight at size 1.
TOLERANCE_RAD = 0.2
WIND_SHARES = 1.0, 0.8, 0.65
PATIENCE = 1.25  # A figure may take this much longer than its timing, and the start may take:
START_STEPS = 8 * RATE_HZ
GAINS = np.round(1.1 ** np.arange(-14, COUNT - 14), 2)
MOST_ADDED_STEPS = 10
LEAST_SLACK_M, SLACK_ERRORS = 0.2, 3.0
RINGING = 2.5  # Times the usual stick activity or error.
NEEDED = Margins(lowest_gain=0.7, highest_gain=1.3, added_delay_s=0.04)


class Examiner:
    def __init__(self, model: Model, reward: Reward, random: np.random.Generator) -> None:
        self._reward = reward
        self._hover, *figures = courses()
        self._figures = [course for course in figures if is_covered(course, model.dynamics)]
        self._plant, self._refits = plant_of(model.dynamics), list(map(plant_of, model.refitted))
        steps = max(map(_steps_for, [self._hover, *self._figures]))
        self._draw = Draw(model, np.array(reward.power), PROVING, steps, random)
        self._draws = [self._draw.redealt(random) for _ in self._refits]

    def qualify(self, network: Network) -> tuple[Network, Qualification]:
        """The network as it was proved, with the slack that its hover calls for."""
        hover, failures = self._prove(network, self._hover), []
        # The setpoint waits for an aircraft that is further off than its ordinary wander. A hover's
        # setpoint never moves, so its proof stands.
        slack_m = max(LEAST_SLACK_M * network.leash_m**2, SLACK_ERRORS * hover.error_m)
        network = network._replace(guidance=network.guidance._replace(slack_m=slack_m))
        proofs = [hover, *(self._prove(network, course) for course in self._figures)]
        margins = {name: self._margins(network, control) for control, name in enumerate(CONTROLS)}
        if hover.failures:
            failures.append(f"it lost its hover in {hover.failures} of {hover.flights} flights")
        for name, margin in margins.items():
            lowest, highest = margin.lowest_gain, margin.highest_gain
            if lowest > NEEDED.lowest_gain or highest < NEEDED.highest_gain:
                failures.append(f"the {name} loop stands only gains from {lowest:g} to {highest:g}")
            if (delay_s := margin.added_delay_s) < NEEDED.added_delay_s:
                failures.append(f"the {name} loop stands only {1000 * delay_s:.0f} ms more delay")
        return network, Qualification(not failures, failures, margins, proofs)

    def _prove(self, network: Network, course: Course) -> Proof:
        """In the strongest wind that it stands, since an aircraft may run out of stick."""
        for share in WIND_SHARES:
            proof = self._prove_in(network, course, [draw.eased(share) for draw in self._draws])
            if not proof.failures:
                break
        return proof

    def _prove_in(self, network: Network, course: Course, draws: list[Draw]) -> Proof:
        def flown(refit: int) -> Array:
            drawn = draws[refit].scenarios([course] * COUNT, _steps_for(course))
            return self._fly(network, self._refits[refit], drawn)

        results = np.hstack(list(in_parallel(flown, range(len(draws)))))
        errors_m = np.sqrt(results[POSITION_M2])
        # Wander grows with an aircraft as its speeds do.
        strayed = errors_m > max(TOLERANCE_M * course.size**0.5, network.leash_m / 2)
        strayed |= results[HEADING_RAD2] > TOLERANCE_RAD**2
        failed = strayed | (results[CRASHED] > 0) | (results[UNFINISHED] > 0)
        wind_mps, error_m = round(draws[0].wind_on(course), 1), float(np.median(errors_m))
        return Proof(course.name, course.demands, wind_mps, len(failed), int(failed.sum()), error_m)

    def _margins(self, network: Network, control: int) -> Margins:
        """In the same calm hover throughout, one channel's gain is varied, and then its delay."""
        calm = self._draw.calm()
        calm.gains[control] = GAINS
        drawn, usual = calm.scenarios([self._hover] * COUNT, STEPS), GAINS.tolist().index(1.0)

        def delayed(steps: int) -> Array:
            delays = (own + steps * (i == control) for i, own in enumerate(self._plant.delay_steps))
            return self._fly(network, self._plant._replace(delay_steps=tuple(delays)), drawn)

        flown = [delayed(steps) for steps in range(MOST_ADDED_STEPS + 1)]
        by_gain, by_delay = flown[0], np.column_stack([results[:, usual] for results in flown])

        def steady_for(results: Array) -> int:
            """The index of the last one before the first that rings."""
            squares = results[[POSITION_M2, HEADING_RAD2, STICK_CHANGE2]]
            rings = (squares > RINGING**2 * squares[:, :1]).any(axis=0) | (results[CRASHED] > 0)
            return max(int(np.append(rings, True).argmax()) - 1, 0)

        return Margins(
            float(GAINS[usual - steady_for(by_gain[:, usual::-1])]),
            float(GAINS[usual + steady_for(by_gain[:, usual:])]),
            round(steady_for(by_delay) * STEP_S, 2),
        )

    def _fly(self, network: Network, plant: Plant, drawn: Scenarios) -> Array:
        weights = weights_of(network)[None].astype(np.float32)
        return rollouts(weights, plant, self._reward, drawn)[0, :, :COUNT]


def _steps_for(course: Course) -> int:
    longest = max(last - first for first, last in course.spans)
    return max(round(PATIENCE * longest) + START_STEPS, STEPS)

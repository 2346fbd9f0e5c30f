"""Whether the aircraft answers its sticks as its model does."""

from collections.abc import Iterator, Sequence

from flightctl.control.controller import NO_NUDGE
from flightctl.flatten import flatten
from flightctl.maths import follow, rotation_of
from flightctl.model.curve import effects
from flightctl.model.dynamics import Dynamics
from flightctl.model.memory import Recalled, Retention, recall, retention_of, settled
from flightctl.model.predict import (
    INPUT_COUNT,
    OUTPUTS,
    LocalModels,
    accelerations_between,
    accelerations_of,
    closeness,
)
from flightctl.safety.evidence import WAVE, Evidence, Scrutiny
from flightctl.state import CONTROLS, State, Sticks, as_sticks

# For each stick, the output that it drives. Heave is measured worst, and is in the least hurry.
CYCLIC = Scrutiny(certain=36.0, gross=1.2, idle_probe=0.2)
WATCHED = (
    (OUTPUTS.index("p_radps2"), CYCLIC),
    (OUTPUTS.index("q_radps2"), CYCLIC),
    (OUTPUTS.index("z_mps2"), Scrutiny(certain=150.0, gross=1.5, idle_probe=0.0)),
    (OUTPUTS.index("r_radps2"), Scrutiny(certain=50.0, gross=0.6, idle_probe=0.2)),
)
FIRST_STICK = INPUT_COUNT - 4 * len(CONTROLS)  # Each stick enters as it is, and through three lags.
CALM = (0.0, 0.0, 0.0)  # A steady wind is too slow to matter here.


class Expectation:
    """What the model expects of each stick, worked out on the ground."""

    def __init__(self, dynamics: Dynamics) -> None:
        near = [closeness(at, dynamics.reach_mps, CALM) for at in dynamics.anchors_body_mps]
        tables = list(zip(near, dynamics.coefficients, strict=True))
        weights = [  # Of each stick and its lags, as the local models blend in a hover.
            [
                sum(weight * table[row][output] for weight, table in tables) / sum(near)
                for row in range(FIRST_STICK + i, INPUT_COUNT, len(CONTROLS))
            ]
            for i, (output, _) in enumerate(WATCHED)
        ]
        self.retention = retention = retention_of(dynamics)
        self.gains = list(map(sum, weights))
        self.wave_answers = [list(_wave_answer(one, retention.shares[2:])) for one in weights]
        self.compare = flatten(_compare, retention, dynamics.local_models, weights)


class Response:
    def __init__(self, expected: Expectation, state: State, sticks: Sticks) -> None:
        held = effects(expected.retention.curves, sticks)
        self._recalled = settled(expected.retention, state.rates_body_radps, held)
        self._compare, self._state = expected.compare, state
        self.evidence = [
            Evidence(scrutiny, expected.gains[i], expected.wave_answers[i], i * len(WAVE) // 4)
            for i, (_, scrutiny) in enumerate(WATCHED)
        ]
        self.nudge = NO_NUDGE  # The probes, to be added to the next command.

    def update(self, state: State, since: Sequence[Sticks]) -> bool:
        """Whether a stick is condemned, given those in force at each step since the last state."""
        if len(since) > 1:
            self._bridge(state, since)
        due, missed, self._recalled = self._compare(self._recalled, self._state, since[-1], state)
        self._state, (a, b, c, d) = state, self.evidence
        self.nudge = (
            a.update(due[0], missed[0]),
            b.update(due[1], missed[1]),
            c.update(due[2], missed[2]),
            d.update(due[3], missed[3]),
        )
        return a.doubt > 1.0 or b.doubt > 1.0 or c.doubt > 1.0 or d.doubt > 1.0

    def _bridge(self, state: State, since: Sequence[Sticks]) -> None:
        """The samples that were lost."""
        for step, sticks in enumerate(since[:-1]):
            last, share = self._state, 1 / (len(since) - step)
            velocity = follow(last.velocity_ned_mps, state.velocity_ned_mps, share)
            rates = follow(last.rates_body_radps, state.rates_body_radps, share)
            self.update(last._replace(velocity_ned_mps=velocity, rates_body_radps=rates), [sticks])


def _compare(
    retention: Retention,
    models: LocalModels,
    weights: list[list[float]],
    recalled: Recalled,
    before: State,
    sticks: Sticks,
    after: State,
) -> tuple[Sticks, Sticks, Recalled]:
    """For each stick, its part in the model's forecast, and what that forecast missed."""
    rotation = rotation_of(before.attitude)
    inputs, recalled = recall(retention, recalled, before, rotation, CALM, sticks)
    expected = accelerations_of(models, inputs)
    measured = accelerations_between(before, rotation, after)
    due = [
        sum(weight * inputs[FIRST_STICK + i + 4 * lag] for lag, weight in enumerate(of_stick))
        for i, of_stick in enumerate(weights)
    ]
    missed = [measured[output] - expected[output] for output, _ in WATCHED]
    return as_sticks(due), as_sticks(missed), recalled


def _wave_answer(weights: Sequence[float], lag_shares: Sequence[float]) -> Iterator[float]:
    lags = [0.0] * len(lag_shares)
    for stick in WAVE * 3:
        yield sum(weight * x for weight, x in zip(weights, (stick, *lags), strict=True))
        lags = [lag + share * (stick - lag) for lag, share in zip(lags, lag_shares, strict=True)]

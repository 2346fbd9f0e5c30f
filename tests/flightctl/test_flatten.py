import math
from typing import NamedTuple

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightctl.control import controller
from flightctl.control.guidance import Progress, setpoint_of
from flightctl.control.network import fresh_memory
from flightctl.flatten import flatten
from flightctl.maths import Vector, clamp, shorten
from flightctl.model.predict import INPUT_COUNT, LocalModels, accelerations_of
from flightctl.paths.maneuver import choose, maneuver_of
from flightctl.paths.placement import Placement
from flightctl.state import state_of

numbers = st.floats(-20, 20)
states = st.builds(state_of, st.tuples(*[numbers] * 12))


def leaves(value):
    return [one for part in value for one in leaves(part)] if isinstance(value, tuple) else [value]


def same(flat, written):
    """A root may differ in its last bit."""
    return leaves(flat) == pytest.approx(leaves(written), rel=1e-12, abs=1e-12)


class Pair(NamedTuple):
    vector: Vector
    number: float


def sample(gain: float, pair: Pair, unused: Vector, x: float) -> tuple[Pair, float]:
    vector = shorten(pair.vector, 2.0)
    mixed = (1 - gain * x) / (3 + abs(-x)) - (x > pair.number) + 2 * (x < 1.0)
    return Pair(vector, clamp(mixed, gain)), max(-math.inf, int(x) - 0.0)


@given(st.sampled_from([0.0, 1.0, 0.3]), st.tuples(numbers, numbers, numbers), numbers, numbers)
def test_it_is_a_partial(gain, vector, number, x):
    arguments = Pair(vector, number), vector, x
    flat = flatten(sample, gain)(*arguments)
    assert same(flat, sample(gain, *arguments))
    assert isinstance(flat[0], Pair)


def test_a_limit_does_not_hide_nan():
    assert math.isnan(flatten(clamp)(math.nan, 1.0))


def branching(x: float) -> float:
    return x if x > 0 else 0.0


def least_of_three(x: float) -> float:
    return min(x, 1.0, 0.0)


@pytest.mark.parametrize("function", [branching, least_of_three])
def test_what_cannot_be_recorded_is_refused(function):
    with pytest.raises(TypeError):
        flatten(function)


@pytest.fixture(scope="module")
def law(policy):
    shaped = msgspec.structs.replace(policy.dynamics.channels[0], dead_zone=0.1, expo=0.3, skew=0.1)
    dynamics = msgspec.structs.replace(
        policy.dynamics, channels=(shaped, *policy.dynamics.channels[1:])
    )
    return controller.Law(msgspec.structs.replace(policy, dynamics=dynamics))


@given(states, states, st.floats(0, 2000), st.floats(0, 1))
def test_the_law_that_flies_is_the_one_that_is_written(law, start, state, clock, pace):
    track = Placement(maneuver_of(choose("triangle").plan), start).track
    progress, guidance = Progress(clock, 0.99 * clock, pace), law.network.guidance
    assert same(
        law.guide(track, progress, state), controller._guide(guidance, track, progress, state)
    )
    setpoint = setpoint_of(track, guidance, progress)
    memory = fresh_memory(start, setpoint)
    for _ in range(3):
        arguments = memory, state, setpoint, (0.01, 0.0, -0.02, 0.0)
        *_, memory = written = controller._steer(law.network, law.airframe, *arguments)
        assert same(law.steer(*arguments), written)


def test_many_local_models_are_not_too_deep_for_the_parser():
    random = np.random.default_rng(0).normal
    models = LocalModels(
        random(size=(64, 3)).tolist(), 2.0, random(size=(64, INPUT_COUNT, 6)).tolist()
    )
    inputs = tuple(random(size=INPUT_COUNT).tolist())
    assert flatten(accelerations_of, models)(inputs) == accelerations_of(models, inputs)

import msgspec
import numpy as np
import pytest

from flightctl.control.controller import Controller
from flightctl.control.network import fresh_memory
from flightctl.control.setpoint import holding
from hil.aircraft.learned import Learned
from hil.search.helicopter import Helicopter
from hil.simulator import layout
from hil.simulator.reward import CRASH
from hil.simulator.rollout import CRASHED, POSITION_M2, RETURN, rollouts


def test_a_return_is_a_plain_function_of_the_weights(model):
    task = Helicopter(model, np.random.default_rng(0))
    points = np.random.default_rng(1).normal(0, 0.05, (3, task.size))
    assert np.array_equal(task.returns(points)[::-1], task.returns(points[::-1]))
    assert len(set(task.returns(points))) == 3


def calm_scenario(model, wind_ned_mps, steps):
    constants, each = np.zeros(layout.SETTLE_STEPS + 1), np.zeros((steps, layout.SETPOINT + 16))
    constants[layout.ATTITUDE : layout.ATTITUDE + 4] = model.dynamics.hover((0, 0, 0), 0).attitude
    constants[layout.GAINS : layout.GAINS + 4] = constants[layout.TAPS] = 1
    constants[layout.SETTLE_STEPS] = -1
    each[:, :3], each[:, layout.SETPOINT + 12] = wind_ned_mps, 1
    return layout.Scenarios(
        layout.in_blocks(constants[..., None]), layout.in_blocks(each[..., None])
    )


def compiled(policy, dynamics, scenarios):
    weights = layout.flatten(policy.network)[None].astype(np.float32)
    return rollouts(weights, layout.plant_of(dynamics), (1.0,) * 4, scenarios)[0, :, 0]


def test_the_compiled_rollout_is_the_law_that_flies_on_the_model(model, policy):
    wind, steps = (4.0, -3.0, 0.5), 300
    aircraft = Learned(model)
    setpoint = holding(aircraft.state.position_ned_m, (1.0, 0.0))
    controller = Controller(policy, aircraft.state, setpoint, None)
    controller._memory = fresh_memory(aircraft.state, setpoint)
    squares = []
    for _ in range(steps):
        squares.append(
            np.sum(np.subtract(aircraft.state.position_ned_m, setpoint.position_ned_m) ** 2)
        )
        aircraft.step(controller.step(aircraft.state, setpoint), wind)
    results = compiled(policy, model.dynamics, calm_scenario(model, wind, steps))
    assert np.mean(squares) > 1e-3
    assert results[POSITION_M2] == pytest.approx(np.mean(squares), rel=1e-3)


def test_leaving_the_data_is_a_crash(model, policy):
    scenarios = calm_scenario(model, (4.0, 0.0, 0.0), 50)
    narrow = msgspec.structs.replace(
        model.dynamics, known={**model.dynamics.known, "u_mps": (-3.0, 3.0)}
    )
    assert compiled(policy, model.dynamics, scenarios)[CRASHED] == 0
    results = compiled(policy, narrow, scenarios)
    assert (results[CRASHED], results[RETURN] < -CRASH) == (1, True)

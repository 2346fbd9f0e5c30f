import msgspec
import numpy as np
import pytest

from flightctl.control.controller import Controller, Law
from flightctl.control.guidance import Track, project
from flightctl.control.network import Unit, fresh_memory
from flightctl.control.setpoint import heading_of
from flightctl.errors import InputError
from flightctl.logs.read import flight_in
from flightctl.maths import rotation_of
from flightctl.paths.maneuver import Maneuver, choose
from flightctl.paths.plan import Plan
from flightctl.runtime.setup import Setup
from flightctl.settings import Settings
from hil.aircraft.base import CALM
from hil.aircraft.learned import Learned
from hil.identify.model import identify
from hil.search.classes import PUBLISHED
from hil.search.helicopter import Helicopter
from hil.search.qualify import Examiner
from hil.search.train import Options, train
from hil.simulator import layout
from hil.simulator.blocks import in_blocks
from hil.simulator.reward import CRASH, Reward
from hil.simulator.rollout import CRASHED, POSITION_M2, RETURN, rollouts
from tests.flightctl.logs.test_recording import recorded
from tests.helpers import steered

REWARD = Reward((1.0,) * 4, 0.3)


def test_a_return_is_a_plain_function_of_the_weights(model):
    task = Helicopter(model, np.random.default_rng(0))
    points = np.random.default_rng(1).normal(0, 0.05, (3, task.size))
    assert np.array_equal(task.returns(points)[::-1], task.returns(points[::-1]))
    assert len(set(task.returns(points))) == 3


def compiled(policy, dynamics, rows, wind_ned_mps, steps):
    """The results of one scenario with no noise, no link delay and the model's own gains."""
    constants = np.zeros(layout.TAPS + layout.LINK_TAPS)
    constants[layout.ATTITUDE : layout.ATTITUDE + 4] = dynamics.hover(CALM, 0).attitude
    constants[layout.GAINS : layout.GAINS + 4] = constants[layout.TAPS] = 1
    constants[layout.WIND : layout.WIND + 3] = wind_ned_mps
    constants[[layout.LAST_ROW, layout.SETTLE_STEPS]] = len(rows) - 1, -1
    noise = in_blocks(np.zeros((steps, layout.STEP_ROWS, 1)))
    drawn = layout.Scenarios(
        in_blocks(constants[:, None]), noise, steps, np.array(rows, np.float32)
    )
    weights = layout.weights_of(policy.network)[None].astype(np.float32)
    return rollouts(weights, layout.plant_of(dynamics), REWARD, drawn)[0, :, 0]


def test_the_compiled_rollout_is_the_law_that_flies_on_the_model(model, policy):
    # A long z-delay and little slack, so that both take part.
    policy = msgspec.structs.replace(policy, z_delay_s=0.3, slack_m=0.03)
    wind, steps, rows = (4.0, -3.0, 0.5), 1200, Maneuver(choose("triangle").plan).rows
    aircraft, track = Learned(model), Track(rows, 0.0, len(rows) - 1.0, (1.0, 0.0))
    aircraft.state = aircraft.state._replace(position_ned_m=CALM)
    controller = Controller(Law(policy), track, aircraft.state, None)
    controller._memory = fresh_memory(aircraft.state, controller.setpoint)
    squares = []
    for _ in range(steps):
        state = aircraft.state
        heading = heading_of(rotation_of(state.attitude))
        squares.append(
            project(track, controller.progress, state.position_ned_m, heading)[1].off_path_m2
        )
        aircraft.step(steered(controller, state), wind)
    assert 700 < controller.progress.clock < steps - 10
    results = compiled(policy, model.dynamics, rows, wind, steps)
    assert results[POSITION_M2] == pytest.approx(np.mean(squares), rel=5e-3)


def test_leaving_the_data_is_a_crash(model, policy):
    known = {**model.dynamics.known, "u_mps": (-3.0, 3.0)}
    wide, narrow = (
        compiled(policy, dynamics, Maneuver(Plan()).rows, (4.0, 0.0, 0.0), 50)
        for dynamics in (model.dynamics, msgspec.structs.replace(model.dynamics, known=known))
    )
    assert (wide[CRASHED], narrow[CRASHED], narrow[RETURN] < -CRASH) == (0, 1, True)


def test_a_policy_that_is_near_to_ringing_fails_and_is_refused(model, policy):
    assert policy.qualification.passed
    lateral, *others = policy.network.mixer
    hot = policy.network._replace(mixer=(tuple(2.3 * share for share in lateral), *others))
    _, verdict = Examiner(model, REWARD, np.random.default_rng(0)).qualify(hot)
    assert any("lateral loop" in failure for failure in verdict.failures)
    with pytest.raises(InputError, match="failed its qualification"):
        Setup(msgspec.structs.replace(policy, qualification=verdict)).require_safe("hot.json")


def test_a_policy_that_cannot_hold_its_heading_fails(model, policy):
    loose = policy.network._replace(mixer=(*policy.network.mixer[:3], (0.0,) * 4))
    _, verdict = Examiner(model, REWARD, np.random.default_rng(0)).qualify(loose)
    assert not verdict.passed


def test_a_path_outside_the_envelope_is_refused(policy):
    Setup(policy, plan=choose("nose-in-circle", speed_mps=3).plan).require_safe("policy.json")
    for size in 0.3, 0.9, 2.0:
        Setup(policy, plan=choose("triangle", size).plan).require_safe("policy.json")
    with pytest.raises(InputError, match=r"asks for 7\.0 m/s"):
        Setup(policy, plan=choose("nose-in-circle", speed_mps=7).plan).require_safe("policy.json")


def test_the_paper_class_moves_only_the_published_weights(model):
    paper = train(model, Options(evaluations=1500, policy_class="paper", rounds=1))
    added = set(Unit._fields) - {*PUBLISHED, "reach", "authority", "velocity"}
    assert not any(unit[name] for unit in paper.units.values() for name in added)
    assert all(unit.velocity == -unit.speed for unit in paper.network.units)
    links = np.array(paper.network.mixer) != 0
    assert links.astype(int).tolist() == [[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 0], [0, 0, 1, 1]]
    assert paper.z_delay_s > 0.1


def test_learning_goes_on_from_an_autonomous_flight_and_an_earlier_policy(flight, policy, tmp_path):
    flown = flight_in(recorded(policy, seed=1), tmp_path / "flight.tlog", Settings())
    model = identify([flight, flown]).model
    later = train(model, Options(seed=1, evaluations=200, start=policy, rounds=1))
    assert [log.name for log in later.origin.logs] == ["piloted.tlog", "flight.tlog"]
    assert later.qualification.passed
    assert later.qualification.proofs[0].error_m < 1.2 * policy.qualification.proofs[0].error_m


def test_another_aircrafts_policy_is_no_start(model, policy):
    mixer = {**policy.mixer, "tail": tuple(-share for share in policy.mixer["tail"])}
    with pytest.raises(InputError, match="cannot fly this model"):
        train(model, Options(start=msgspec.structs.replace(policy, mixer=mixer)))


def test_a_search_that_is_stopped_keeps_its_best(model):
    seen = []
    stopped = train(model, Options(), lambda *now: seen.append(now), lambda: len(seen) >= 20)
    assert (stopped.training.evaluations, stopped.training.mean_return) == seen[-1]
    assert seen[-1][1] > seen[0][1]

import json
import re
from argparse import Namespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from flightctl.cli.benchmark import benchmark
from flightctl.state import State, attitude_of
from hil.competition import rules, scoring
from hil.competition.episodes import CRASHED, SCORE, draw, fly
from hil.competition.policy import BASELINE, Policy, Unit, act, fresh_memory
from hil.competition.scoring import Results, Score
from hil.competition.task import START, WINDS_NE_MPS, Hover

REST = 0.0, 0.0, 0.0
LEVEL = State(REST, (1.0, *REST), REST, REST)
CALM = rules.Noise(REST, REST)


@pytest.fixture(scope="module")
def published(data):
    return json.loads((data / "parameters" / "hover_benchmark.json").read_text())


def test_the_constants_are_the_published_ones(published):
    ours = {
        "control_dt": rules.STEP_S,
        "euler_dt": rules.EULER_S,
        "steps": rules.STEPS,
        "drag_uvw": list(rules.DRAG_PER_S),
        "drag_pqr": list(rules.DAMPING_PER_S),
        "gain_p_q_r_w": [*rules.TORQUE_RADPS2, rules.THRUST_MPS2],
        "side_thrust": rules.SIDE_THRUST_MPS2,
        "g": rules.GRAVITY_MPS2,
        "noise_std_uvwpqr": [*rules.NOISE_MPS2, *rules.NOISE_RADPS2],
        "limits": {**published["limits"], "vel": rules.MOST_MPS, "pos": rules.MOST_M},
        "winds": [
            {"wind_param": list(wind), "record_policy_score": record}
            for wind, record in scoring.RECORDS.items()
        ],
        "record_mean": round(scoring.RECORD, 1),
    }
    assert ours == {name: published[name] for name in ours}
    measured = (
        f"{scoring.BASELINE_SCORE:g}, sd {scoring.BASELINE_SD:g}, {scoring.EPISODES} episodes"
    )
    assert measured == published["baseline"]["measured_no_wind"]


def test_the_baseline_is_the_published_controller(published):
    values = np.random.default_rng(0).uniform(-0.2, 0.2, (4, 3))
    named = dict(zip(["u", "v", "w", *"xyzpqr", "qx", "qy", "qz"], values.flat, strict=True))
    seen = rules.Observation(*map(tuple, values))
    action, _ = act(BASELINE, fresh_memory(rules.observe(LEVEL)), seen)
    for control, ours in zip(published["action_order"], action, strict=True):
        terms = re.findall(r"([-+]?[\d.]+)([a-z]*)", published["baseline"][control])
        assert ours == pytest.approx(sum(float(gain) * named.get(name, 1) for gain, name in terms))


def test_a_step_agrees_with_one_made_of_scipys_rotations(published):
    start = State((1.0, -2.0, 0.5), attitude_of(0.2, -0.1, 0.15), (1.5, 0.4, -0.7), (0.3, -0.2, 1))
    action, wind, noise = (
        (0.1, -0.2, 1.5, 0.3),
        (4.0, -3.0, 0.0),
        ((0.1, 0.2, 0.3), (0.3, 0.1, 0.2)),
    )
    position, attitude, velocity, rates = map(np.array, start)
    body = Rotation.from_quat(attitude, scalar_first=True)
    *torque, thrust = np.clip(action, -1, 1) * published["gain_p_q_r_w"]
    for _ in range(10):
        position += 0.01 * velocity
        air = body.inv().apply(velocity) + body.inv().apply(wind) * [1, 1, 0]
        force = -air * published["drag_uvw"] + [0, published["side_thrust"], thrust] + noise[0]
        velocity += 0.01 * (body.apply(force) + [0, 0, published["g"]])
        body *= Rotation.from_rotvec(0.01 * rates)
        rates += 0.01 * (-rates * published["drag_pqr"] + torque + noise[1])
    state, _ = rules.advance(start, action, wind, rules.Noise(*noise))
    expected = body.inv().apply(velocity), body.inv().apply(position), rates, body.as_quat()[:3]
    assert np.array(rules.observe(state)) == pytest.approx(np.array(expected), abs=1e-7)
    assert rules.cost_of(rules.observe(state)) == pytest.approx(np.square(expected).sum())


@pytest.mark.parametrize(
    ("inside", "outside"),
    [
        ({"position_ned_m": (19.9, 19.9, 0)}, {"position_ned_m": (0, 0, -20.1)}),
        ({"velocity_ned_mps": (4.9, 4.9, 0)}, {"velocity_ned_mps": (0, -5.1, 0)}),
        ({"attitude": attitude_of(0, 0, 0.52)}, {"attitude": attitude_of(0, 0, 0.53)}),
    ],
)
def test_a_limit_holds_even_within_a_step(inside, outside):
    hover = 0.0, 0.0, 0.0, 0.23
    assert rules.advance(LEVEL._replace(**inside), hover, REST, CALM)[1] == 1
    assert rules.advance(LEVEL._replace(**outside), hover, REST, CALM)[1] == 0


def test_the_compiled_episode_is_the_plain_one():
    task = Hover(np.random.default_rng(0))
    weights = task.weights(np.random.default_rng(1).normal(0, 0.03, (1, task.size)))
    policy = Policy(*(Unit(*row) for row in weights[0].tolist()))
    episodes = draw(np.array([[3.0, -2.0]]), np.random.default_rng(2), steps=200)
    state, noise, memory, cost = LEVEL, CALM, fresh_memory(rules.observe(LEVEL)), 0.0
    for normals in episodes.normals[0, :, :, 0].tolist():
        action, memory = act(policy, memory, rules.observe(state))
        noise = rules.next_noise(noise, normals[:3], normals[3:])
        state, _ = rules.advance(state, action, (3.0, -2.0, 0.0), noise)
        cost += rules.cost_of(rules.observe(state))
    assert fly(weights, episodes)[0, :, 0] == pytest.approx([-cost, 0], rel=1e-4)


def test_a_crash_costs_the_limits_for_every_step_left():
    tumbling = START._replace(aileron=Unit(bias=1.0))
    episodes = draw(np.zeros((1, 2)), np.random.default_rng(0))
    results = fly(np.float32([tumbling]), episodes)[0, :, 0]
    assert results[CRASHED] == 1
    assert results[SCORE] == pytest.approx(-1748.8 * 5998, rel=1e-3)


def test_no_scored_wind_is_trained_on():
    scored_ne_mps = rules.MOST_WIND_MPS * np.array(list(scoring.RECORDS))
    assert np.linalg.norm(scored_ne_mps[:, None] - WINDS_NE_MPS, axis=2).min() > 0.5


@pytest.mark.parametrize(
    ("baseline", "mean", "crashes", "passed"),
    [(-960, -112, 0, True), (-900, -105, 0, False), (-984, -113, 0, False), (-984, -105, 1, False)],
)
def test_passing_takes_the_baseline_the_target_and_no_crash(baseline, mean, crashes, passed):
    results = Results(Score((0, 0), baseline, 53, 0), [Score((1, 1), mean, 3, crashes)])
    assert results.passed == passed


def test_the_command_reproduces_the_baseline_and_reaches_the_target(capsys):
    assert benchmark(Namespace(seed=0, evaluations=3000, optimiser="cma", json=True))
    facts = json.loads(capsys.readouterr().out)
    assert facts["baseline"]["mean"] == pytest.approx(-984, abs=30)
    assert facts["baseline"]["sd"] == pytest.approx(53, abs=20)
    # Above the linear-quadratic limit, the replica would be easier than the competition.
    assert -112 < facts["mean"] < -103
    assert [wind["crashes"] for wind in facts["winds"]] == [0] * 10


def test_the_command_fails_with_an_untrained_policy(capsys):
    assert not benchmark(Namespace(seed=0, evaluations=1, optimiser="gradient", json=False))
    assert capsys.readouterr().out.splitlines()[-1].startswith("Failed")

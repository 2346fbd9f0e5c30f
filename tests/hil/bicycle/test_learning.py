import json
from collections import Counter

import numpy as np
import pytest

from hil.bicycle import experiments
from hil.bicycle.files import read_agent
from hil.bicycle.riders import NO_TILE, TABLE, controls, greedy, ride, tiles
from hil.bicycle.sarsa import learn
from hil.bicycle.tasks import UPRIGHT, Course, advance, start


def textbook_episode(table, rules, rate, chance):
    """Every trace is kept, and every weight moves at every step."""

    def choose(active):
        draw = chance()
        return int(draw * 90) if draw < 0.1 else greedy(table, active, (draw - 0.1) / 0.9)

    now, traces, steps = start(rules), np.zeros(TABLE), 0
    action = choose(active := list(tiles(rules, now)))
    while now.ending == UPRIGHT:
        traces *= 0.99 * 0.95
        traces[active] = np.eye(9)[action]
        traces[NO_TILE] = 0
        expected = table[active, action].sum()
        now = advance(rules, now, *controls(action), chance())
        action = choose(active := list(tiles(rules, now)))
        ahead = 0.99 * table[active, action].sum() * (now.ending == UPRIGHT)
        table += rate * (now.reward + ahead - expected) * traces
        steps += 1
    return steps


def test_the_fast_traces_learn_what_the_textbook_ones_do():
    rules = Course("goto", (0.0, 40.0), whipple_mps=5.0).rules  # Stable, so rounding does not grow.
    slow = 0.01 * np.random.default_rng(0).random(TABLE)
    fast, chance = slow.copy(), np.random.RandomState(1).random
    steps = [textbook_episode(slow, rules, 0.1, chance) for _ in range(5)]
    assert max(steps) > 188  # Long enough for the sum to start again.
    assert learn(fast, rules, np.full(5, 0.1), 0.1, 1) == sum(steps)
    assert np.abs(fast - slow).max() < 1e-6


def test_ties_are_broken_evenly():
    table = np.zeros(TABLE)
    table[5, [1, 4, 8]] = 1
    chosen = Counter(greedy(table, (5, NO_TILE), (n + 0.5) / 30) for n in range(30))
    assert chosen == {1: 10, 4: 10, 8: 10}


def test_balance_is_learned_and_drawn(balanced, shed):
    assert len(balanced["episodes_to_success"]) == 6
    assert all(500 < episodes < 3000 for episodes in balanced["episodes_to_success"])
    drawn = (shed / balanced["page"]).read_text()
    assert "<h2>Learning curve" in drawn
    assert "<h2>Tyre tracks" in drawn


def test_a_run_depends_on_its_seed_alone(bicycle, balanced):
    alone = bicycle("balance", "--seed", 2)["episodes_to_success"]
    assert alone == balanced["episodes_to_success"][2:3]


def test_a_saved_agent_repeats_its_success(agent_file):
    agent = read_agent(agent_file)
    assert (
        ride(agent.weights(), agent.course.rules, agent.checkpoints[-1].ride_seed).seconds == 1000
    )


def test_a_run_that_fails_is_null(bicycle):
    facts = bicycle("balance", "--runs", 2, "--episodes", 25, code=1)
    assert (facts["episodes_to_success"], facts["median_episodes"]) == ([None, None], None)


@pytest.mark.parametrize("task", ["goto", "shaped"])
def test_the_goal_is_reached(bicycle, task):
    assert bicycle(task)["median_episodes"] > 500


def test_pegasus_arrives_outlasts_sarsa_and_rides_a_bicycle_that_it_never_saw(bicycle, agent_file):
    assert bicycle("kilometre", "--rides", 20, "-o", "km.json")["arrived_within_1_km"] == 20
    pegasus, sarsa = (bicycle("ride", one, "--rides", 1) for one in ("km.json", agent_file))
    assert pegasus["longest_s_in_90_percent"] >= 0.04 > sarsa["longest_s_in_50_percent"] > 0
    assert bicycle("ride", "km.json", "--whipple", 2.8, "--rides", 5)["arrived"] == 5


def test_an_experiment_gives_an_interval_for_each_arm(bicycle, monkeypatch):
    arms = {
        ("balance", "lucky"): lambda seed: (True, 100.0 * seed),
        ("balance", "hopeless"): lambda seed: (False, np.inf),
    }
    small = experiments.EXPERIMENTS["annealing"]._replace(arms=arms)
    monkeypatch.setitem(experiments.EXPERIMENTS, "annealing", small)
    lucky, hopeless = bicycle("experiment", "annealing", "--seed", 1)["arms"]
    assert lucky["succeeded"] == pytest.approx({"value": 1, "low": 0.839, "high": 1}, abs=1e-3)
    assert lucky["median_episodes"] == pytest.approx({"value": 1050, "low": 650, "high": 1450}, 0.1)
    assert hopeless["median_episodes"] == {"value": None, "low": None, "high": None}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "format version 2"),
        ({"format": "flightctl policy"}, "not a bicycle agent"),
        ({"checkpoints": []}, "damaged"),
        ({"course": {"task": "kilometre"}}, "do not fit"),
        ({"course": {"task": "balance", "whipple_mps": 1e9}}, "whipple_mps"),
        ({"checkpoints": [{"after": 1, "ride_seed": 0, "rows": {"-1": [0] * 9}}]}, "damaged"),
    ],
)
def test_a_damaged_agent_is_refused(bicycle, agent_file, tmp_path, capsys, change, cause):
    (path := tmp_path / "bad.json").write_text(
        json.dumps(json.loads(agent_file.read_text()) | change)
    )
    bicycle("ride", path, code=2)
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("balance -o a.html --page a.html", "would replace"),
        ("balance --page balance.json", ".html"),
        ("ride balance.json --goal 1 2", "no goal"),
        ("goto --goal 900 900", "1 km away"),
        ("goto --goal 0 3", "starts within"),
        ("check balance.json", "no column"),
        ("compare balance.json balance.json", "not a bicycle ride"),
        ("play --checkpoints", "only an agent"),
    ],
)
def test_bad_usage_names_its_cause(bicycle, agent_file, capsys, arguments, cause):
    bicycle(*arguments.split(), code=2)
    assert cause in capsys.readouterr().err

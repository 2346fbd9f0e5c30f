import csv
from math import pi, radians

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

from hil.bicycle import whipple
from hil.bicycle.benchmarks import THEIR_STATE, eigenvalues
from hil.bicycle.randlov import Bike, step
from hil.bicycle.riders import BODY_TILES, NO_TILE, controls, tiles
from hil.bicycle.tasks import ARRIVED, FELL, RULES, STRAYED, UPRIGHT, Course, advance, standing


@pytest.fixture
def trajectory(data):
    return data / "bicycle" / "reference-trajectory.csv"


def test_both_models_match_what_was_published(bicycle, trajectory):
    facts = bicycle("check", trajectory)
    assert facts["steps"] == 600
    assert facts["step_error"] < 1e-10
    assert facts["weave_mps"] == pytest.approx(4.292382536341, abs=1e-9)
    assert facts["capsize_mps"] == pytest.approx(6.024262015388, abs=1e-9)


def test_the_check_fails_on_another_bicycle(bicycle, trajectory, tmp_path):
    (other := tmp_path / "other.csv").write_text(trajectory.read_text().replace(",2.0,", ",2.1,"))
    assert not bicycle("check", other, code=1)["passed"]


def test_tiles_and_actions_are_the_authors(trajectory):
    rules = RULES["balance"]
    for row in list(csv.DictReader(trajectory.read_text().splitlines()))[1:]:
        now = standing(rules, Bike(*(float(row[name]) for name in THEIR_STATE)))
        assert tiles(rules, now) == (int(row["tile"]), NO_TILE)
        assert controls(int(row["action"])) == (float(row["torque"]), float(row["displacement"]))


@pytest.mark.parametrize(("pulse_s", "righted"), [(0.048, True), (0.05, False)])
def test_full_opposite_controls_can_answer_only_so_long_a_pulse(pulse_s, righted):
    bike = Bike()
    for done in range(1000):
        bike = step(bike, 10 * min(max(100 * pulse_s - done, 0), 1) - 2, 0.02, 0.01)
        if done > 10 and (bike.tilt_radps > 0 or abs(bike.tilt_rad) > radians(30)):
            break
    assert (bike.tilt_radps > 0) == righted


def test_whipple_has_the_published_eigenvalues():
    weave = -0.7753418822 + 4.4648677138j
    published = [-14.0783896928, weave.conjugate(), weave, -0.3228664290]
    assert np.sort(eigenvalues(5.0)) == pytest.approx(published, abs=1e-9)


def test_whipple_steps_follow_the_exact_solution_and_turn_into_the_tilt():
    m, c1, k0, k2 = map(np.array, (whipple.M, whipple.C1, whipple.K0, whipple.K2))
    pulls = -np.linalg.solve(m, np.hstack([9.81 * k0 + 25 * k2, 5 * c1]))
    exact = expm(2 * np.vstack([np.eye(4)[2:], pulls])) @ [0, 0, 0.5, 0]
    bike = Bike(tilt_radps=0.5)
    for _ in range(200):
        bike = whipple.step(bike, 0.0, 0.0, 0.01, 5.0)
    assert (bike.tilt_rad, bike.steer_rad) == pytest.approx(exact[:2], abs=3e-4)
    assert bike.heading_rad > 0 > bike.back_x_m


@given(st.floats(-pi, pi), st.floats(-pi, pi))
def test_the_heading_error_is_the_short_way_round(heading, bearing):
    rules = Course("goto", (-50 * np.sin(bearing), 50 * np.cos(bearing))).rules
    now = standing(rules, Bike(heading_rad=heading))
    assert abs(now.off_goal_rad) <= pi
    assert np.exp(1j * now.off_goal_rad) == pytest.approx(np.exp(1j * (heading - bearing)))
    assert BODY_TILES <= tiles(rules, now)[1] < NO_TILE


@pytest.mark.parametrize(
    ("course", "bike", "ending", "reward"),
    [
        (Course("balance"), Bike(tilt_rad=radians(29)), UPRIGHT, 0),
        (Course("balance"), Bike(tilt_rad=radians(31)), FELL, -1),
        (Course("goto", (50, 0)), Bike(), UPRIGHT, 0.0004 * (4 - (pi / 2) ** 2)),
        (Course("goto", (0, 6.1)), Bike(), ARRIVED, 0.01),
        (Course("goto", (0, -1000)), Bike(), STRAYED, -1),
        (Course("shaped", (0, -50), heading_weight=0.2), Bike(), UPRIGHT, 5 - 0.2 * 15),
        (Course("kilometre", (0, 1000)), Bike(tilt_rad=radians(13)), FELL, 0.1 / 3.6),
    ],
)
def test_endings_and_rewards(course, bike, ending, reward):
    now = advance(course.rules, standing(course.rules, bike), 0.0, 0.0, 0.5)
    assert (now.ending, now.reward) == (ending, pytest.approx(reward, abs=5e-6))

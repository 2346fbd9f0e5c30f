import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flightctl.errors import InputError
from flightctl.paths.maneuver import FIGURES, Maneuver, choose
from flightctl.paths.plan import Leg, Plan
from flightctl.paths.timing import STEADY_S, runs_of
from flightctl.state import STEP_S
from hil.bench.score import ideal_path

metres, degrees = st.integers(-8, 8), st.integers(-6, 6).map(lambda n: 45 * n)
legs = st.one_of(
    st.builds(Leg, to=st.tuples(metres, metres, metres), turn_deg=degrees),
    st.builds(
        Leg,
        around=st.tuples(metres, metres),
        arc_deg=degrees.filter(bool),
        climb_m=metres,
        turn_deg=degrees,
    ),
    st.builds(Leg, turn_deg=degrees.filter(bool)),
    st.builds(Leg, pause_s=st.floats(0.01, 2)),
)
plans = st.builds(
    Plan,
    st.lists(legs, min_size=1, max_size=4).map(tuple),
    speed_mps=st.floats(1, 6),
    acceleration_mps2=st.floats(0.5, 4),
    turn_degps=st.floats(30, 120),
)


@settings(max_examples=40)
@given(plans)
def test_any_plan_is_timed_smoothly_within_its_limits(plan):
    maneuver = Maneuver(plan)
    rows, demands = np.array(maneuver.rows), maneuver.demands
    assert demands.speed_mps <= 1.001 * plan.speed_mps
    assert demands.climb_mps <= 1.001 * plan.climb_mps
    assert demands.acceleration_mps2 <= 1.01 * plan.acceleration_mps2
    assert demands.turn_degps <= 1.001 * plan.turn_degps
    heading = np.unwrap(np.arctan2(rows[:, 10], rows[:, 9]))
    for value, rate in (
        (rows[:, :3], rows[:, 3:6]),
        (heading, rows[:, 11]),
        (rows[:, 12], rows[:, 13]),
    ):
        assert np.allclose(np.diff(value, axis=0), (rate[1:] + rate[:-1]) * STEP_S / 2, atol=2e-3)
    assert np.allclose(np.diff(rows[:, 3:6], axis=0), rows[1:, 6:9] * STEP_S, atol=0.1)
    assert not rows[-1, 3:9].round(9).any()
    assert heading[-1] == pytest.approx(
        math.radians(sum(leg.turn_deg for leg in plan.leg)), abs=1e-6
    )


@pytest.mark.parametrize(
    ("name", "corners"),
    [
        (
            "triangle",
            [(-5, 0, 0), (-5, 0, 180), (0, 5, 180), (5, 0, 180), (5, 0, 360), (0, 0, 360)],
        ),
        ("nose-in-circle", [(-7.5, 0, 0), (-7.5, 0, 0), (-7.5, 0, 360), (0, 0, 360)]),
        (
            "rectangle",
            [
                *[(5, 0, 0), (5, 2, 0), (5, 2, 360), (5, 4, 360), (-5, 4, 360)],
                *[(-5, 2, 360), (-5, 2, 0), (-5, 0, 0), (0, 0, 0)],
            ],
        ),
    ],
)
def test_the_figures_have_their_corners(name, corners):
    forward, right, down, heading = ideal_path(choose(name).plan)[1].T
    assert np.allclose(np.transpose([forward, -down, np.degrees(heading)]), corners)
    assert np.allclose(right, 0)


def test_the_nose_stays_on_the_circles_centre():
    rows = np.array(Maneuver(choose("nose-in-circle", size=2, speed_mps=5).plan).rows)
    circling = rows[rows[:, 11] > 0]
    assert np.allclose(circling[:, :2], -15 * circling[:, 9:11])
    assert np.linalg.norm(circling[:, 3:6], axis=1).max() == pytest.approx(5)


def test_legs_that_flow_into_each_other_have_no_stop():
    track = (
        Leg(to=(10, 0, 0)),
        Leg(around=(10, 5), arc_deg=180),
        Leg(to=(0, 10, 0)),
        Leg(to=(0, 0, 0)),
    )
    assert [len(run.curves) for run in runs_of(Plan(track))] == [3, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("leg = [{ to = [1, 2] }]", "length 3"),
        ("leg = [{ to = [1, 2, 3], pause_s = 1 }]", "a leg is one of"),
        ("leg = [{ around = [0, 5] }]", "arc_deg"),
        ("leg = [{ turn_deg = 1e-200 }]", "goes nowhere"),
        ("leg = [{ around = [0, 0], arc_deg = 90 }, { to = [1, 0, 0] }]", "own centre"),
        ("leg = [{ too = [1, 2, 3] }]", "too"),
        ("leg = [{ to = [nan, 0, 0] }]", "valid path"),
        ("speed_mps = 0.1\nleg = [{ to = [9000, 0, 0] }]", "limit is 30"),
    ],
)
def test_a_wrong_path_is_named(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        choose(str(tmp_path / "mine.toml"))


@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_leaves_time_to_spare(name):
    assert STEADY_S + sum(run.duration_s for run in runs_of(choose(name).plan)) < 48


def test_a_bend_made_of_short_lines_hides_no_acceleration():
    corners = ((2 * math.sin(a), 2 - 2 * math.cos(a), 0) for a in np.radians(range(1, 90)))
    rows = np.array(Maneuver(Plan(tuple(Leg(to=to) for to in corners), speed_mps=5)).rows)
    assert np.linalg.norm(np.diff(rows[:, 3:6], axis=0), axis=1).max() / STEP_S < 1.9


def test_speed_leaves_a_users_limits_and_slow_legs_alone(tmp_path):
    legs = "{ to = [5, 0, 0], speed_mps = 2.6 }, { around = [5, 1], arc_deg = 90, speed_mps = 0.5 }"
    (tmp_path / "mine.toml").write_text(f"acceleration_mps2 = 0.5\nleg = [{legs}]")
    plan = choose(str(tmp_path / "mine.toml"), speed_mps=4).plan
    assert (plan.acceleration_mps2, plan.speed_mps) == (0.5, 4)
    assert [leg.speed_mps for leg in plan.leg] == [None, 0.5]

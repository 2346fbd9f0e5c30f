import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flightctl.control.guidance import (
    Guidance,
    Progress,
    Track,
    next_progress,
    project,
    row_at,
    setpoint_of,
    start_of,
)
from flightctl.paths.maneuver import Maneuver, choose
from flightctl.paths.placement import Placement
from flightctl.paths.plan import Leg, Plan
from flightctl.settings import Fence
from flightctl.state import angles_of, state_of

OUT_AND_BACK = Plan((Leg(to=(6, 0, 0)), Leg(to=(0, 0, 0)), Leg(to=(6, 0, 0))))
CROSSING = Plan((Leg(to=(6, 6, 0)), Leg(to=(6, 0, 0)), Leg(to=(0, 6, 0))))
PIROUETTES = Plan((Leg(turn_deg=720), Leg(turn_deg=-720)))


def track_of(plan):
    rows = Maneuver(plan).rows
    return Track(rows, 0.0, len(rows) - 1.0, (1.0, 0.0))


def followed(track, pose_at, slack_m, steps):
    progress = start_of(track)
    for _ in range(steps):
        projection, offsets = project(track, progress, *pose_at(progress))
        progress = next_progress(track, Guidance(0.0, slack_m), progress, projection, offsets)
        yield progress, offsets


@settings(max_examples=15)
@given(st.sampled_from([OUT_AND_BACK, CROSSING, PIROUETTES]), st.integers(0, 30), st.floats(0, 0.1))
def test_the_projection_stays_with_an_aircraft_that_trails(plan, lag_steps, aside_m):
    track = track_of(plan)

    def pose_at(progress):
        (x, y, z), _, _, heading, *_ = row_at(track, progress.clock - lag_steps)
        return (x, y, z + aside_m), heading

    before = start_of(track)
    for progress, offsets in followed(track, pose_at, 5.0, int(track.last)):
        true_m = row_at(track, before.clock - lag_steps).progress_m
        assert progress.projection >= before.projection
        assert row_at(track, progress.projection).progress_m == pytest.approx(true_m, abs=0.35)
        assert math.sqrt(offsets.off_path_m2) < aside_m + 0.15
        before = progress


@pytest.mark.parametrize("plan", [OUT_AND_BACK, PIROUETTES])
def test_the_setpoint_waits_for_an_aircraft_that_is_held_back(plan):
    track, held = track_of(plan), [True]

    def pose_at(progress):
        row = row_at(track, min(progress.clock, 250.0) if held else progress.clock)
        return row.position_m, row.heading

    flight = followed(track, pose_at, 0.2, 10_000)
    for _ in range(1000):
        progress, _ = next(flight)
    assert 0.2 < row_at(track, progress.clock).progress_m - row_at(track, 250.0).progress_m < 2.0
    assert setpoint_of(track, Guidance(0.0, 0.2), progress).velocity_ned_mps == pytest.approx(
        (0, 0, 0), abs=1e-6
    )
    held.clear()
    assert [progress for progress, _ in flight][-1].clock == track.last


@pytest.mark.parametrize(("name", "delayed"), [("triangle", True), ("rectangle", False)])
def test_only_a_slants_height_is_delayed(name, delayed):
    track = track_of(choose(name).plan)
    now, late = (
        np.array(
            [
                setpoint_of(track, Guidance(delay_s, 1.0), Progress(k, k, 1.0))[0]
                for k in range(int(track.last))
            ]
        )
        for delay_s in (0.0, 0.5)
    )
    assert np.array_equal(now[:, :2], late[:, :2])
    assert np.allclose(late[25:, 2], now[:-25, 2] if delayed else now[25:, 2])


@given(st.floats(-3, 3), st.floats(-1, 1), st.sampled_from(["nose", "north"]))
def test_a_path_is_laid_out_from_the_pose_at_engagement(yaw, roll, forward):
    placement = Placement(
        Maneuver(Plan(forward=forward)), state_of([5, 6, -7, 0, 0, yaw, *[0] * 6])
    )
    ahead = math.cos(yaw), math.sin(yaw), 0.0
    seen = placement.seen(
        state_of([5 + ahead[0], 6 + ahead[1], -7, roll, 0.1, yaw, *ahead, 0, 0, 0])
    )
    nose = placement.track.nose
    assert seen.position_ned_m == pytest.approx((*nose, 0), abs=1e-9)
    assert seen.velocity_ned_mps == pytest.approx((*nose, 0), abs=1e-9)
    assert angles_of(seen.attitude) == pytest.approx(
        (roll, 0.1, yaw * (forward == "north")), abs=1e-9
    )


@pytest.mark.parametrize(
    ("to", "north_m", "height_m", "yaw", "leaves"),
    [
        ((10, 0, 0), 45, 10, 0.0, True),
        ((10, 0, 0), 45, 10, math.pi, False),
        ((0, 0, 5), 0, 17, 0.0, True),
        ((0, 0, -5), 0, 6, 0.0, True),
        ((5, 0, 1), 0, 1, 0.0, True),
        ((5, 0, -1), 0, 3.5, 0.0, False),
    ],
)
def test_the_fence(to, north_m, height_m, yaw, leaves):
    start = state_of([north_m, 0, -height_m, 0, 0, yaw, *[0] * 6])
    assert Placement(Maneuver(Plan((Leg(to=to),))), start).leaves(Fence(50, 2, 20)) == leaves

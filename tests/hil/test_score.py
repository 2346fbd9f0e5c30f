import numpy as np
import pytest

from flightctl.paths.maneuver import Maneuver, choose
from hil.bench.score import score

PLAN = choose("rectangle").plan


def scored(change, yaw_rad=2.0):
    rows = np.array(Maneuver(PLAN).rows)
    poses = np.column_stack([rows[:, :3], np.arctan2(rows[:, 10], rows[:, 9])])
    poses = np.vstack([poses[:1], change(poses)])
    level = (poses[:, 0] + 1j * poses[:, 1]) * np.exp(1j * yaw_rad)
    world = np.column_stack([level.real + 30, level.imag, poses[:, 2] - 15, poses[:, 3] + yaw_rad])
    return score(PLAN, world, np.zeros((len(world), 4)))


def test_an_offset_is_measured_and_a_lag_is_not():
    aside = scored(lambda poses: poses + (0, 0.1, 0, 0))
    late = scored(lambda poses: np.vstack([poses[:100], poses]))
    assert (aside.completed, aside.error_m) == (True, pytest.approx(0.1, abs=1e-3))
    assert late.error_m < 1e-3
    assert late.duration_s == pytest.approx(aside.duration_s + 2, abs=0.1)


@pytest.mark.parametrize("factors", [(1, 1, 0.9, 1), (1, 1, 1, 0), (-1, 1, 1, 1)])
def test_a_cut_corner_a_skipped_turn_or_a_wrong_order_does_not_count(factors):
    assert not scored(lambda poses: poses * factors).completed

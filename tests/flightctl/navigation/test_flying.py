"""The R-50, flown on the filter."""

import numpy as np
import pytest

from flightctl.navigation.estimate import Health
from tests.flightctl.navigation.flights import FIGURES, between, fly, rms


def jumps_m(flown):
    steps_m = np.linalg.norm(np.diff(flown.errors[:, :3], axis=0), axis=1)
    return steps_m[steps_m > 0.03].tolist()


def fastest_mps(flown):
    return np.linalg.norm(flown.truths[:, 6:9], axis=1).max()


def test_the_figures_are_known_flown_and_believed_rightly(policy):
    flights = [fly(policy, name, seed) for seed, name in enumerate(FIGURES * 2)]
    assert all(rms(np.vstack([one.errors for one in flights])) < (0.04, 0.05, 0.5, 1.5))
    assert np.mean([one.score.error_m for one in flights]) < 0.1
    squares = np.mean(np.vstack([one.normalised for one in flights]) ** 2, axis=0)
    assert 0.5 < squares.mean() < 1.5
    assert squares.max() < 3
    for one in flights:
        assert one.score.completed
        assert set(one.healths) == {Health.GOOD}
        assert abs(one.delay_error_s) < 0.02
        assert not jumps_m(one)


def test_it_learns_the_delay_of_an_old_receiver(policy):
    flown = fly(policy, "nose-in-circle", 1, fault=between(-99, 99, "gps_delay_s", 0.22))
    assert abs(flown.delay_error_s) < 0.015
    assert rms(flown.errors[-500:])[0] < 0.04


def test_an_outage_is_named_and_passes(policy):
    flown = fly(policy, "hover", 1, 14, between(4, 9, "gps_lost", True))
    assert flown.healths[8 * 50] is Health.NO_GPS
    assert flown.healths[-1] is Health.GOOD
    assert rms(flown.errors[-50:])[0] < 0.06
    assert fastest_mps(flown) < 1.5


def test_a_glitch_is_ignored(policy):
    flown = fly(policy, "hover", 1, 6, between(2, 3.5, "gps_offset_ned_m", (10, 0, 0)))
    assert rms(flown.errors)[0] < 0.06


@pytest.mark.parametrize("offset_m", [(6, -8, 0), (0, 0, 10)])
def test_a_lasting_jump_is_taken_in_one_step_and_moves_nothing_else(policy, offset_m):
    flown = fly(policy, "hover", 1, 4.8, between(2, 99, "gps_offset_ned_m", offset_m))
    assert jumps_m(flown) == [pytest.approx(10, abs=0.2)]
    assert all(rms(flown.errors[-25:])[1:3] < (0.1, 1.0))


@pytest.mark.parametrize(("swing_rad", "health"), [(0.17, Health.GOOD), (1.5, Health.BAD_COMPASS)])
def test_the_heading_holds_through_a_compass_swing(policy, swing_rad, health):
    flown = fly(policy, "hover", 1, 14, between(5, 11, "compass_swing_rad", swing_rad))
    assert (flown.healths[10 * 50], flown.healths[-1]) == (health, Health.GOOD)
    assert np.degrees(abs(flown.errors[:, 8]).max()) < 5
    assert fastest_mps(flown) < 0.5

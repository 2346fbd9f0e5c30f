import json

import numpy as np
import pytest

from flightctl.state import CONTROLS, row_of
from hil.aircraft.base import CALM
from hil.aircraft.feel import feel_of
from hil.aircraft.noise import GUST_AXES, GUST_TIME_S, gauss_markov
from hil.aircraft.r50 import FOOT_M, R50, REFERENCE, Variant, derivatives


def test_the_r50_has_the_published_modes(data):
    published = json.loads((data / "parameters" / "r50_hover.json").read_text())
    matrix = derivatives(REFERENCE)
    system = np.zeros((13, 13))  # u, v, w, the eight STATES, roll and pitch.
    system[:11, :3], system[:11, 3:11] = matrix[:, 8:11], matrix[:, :8]
    system[0, 12], system[1, 11], system[11, 3], system[12, 4] = -32.2 * FOOT_M, 32.2 * FOOT_M, 1, 1
    modes = np.linalg.eigvals(system)
    for real, imaginary in published["eigenvalues_re_im"]:
        # Only the tail's side force, which we add, moves them.
        assert np.abs(modes - complex(real, imaginary)).min() < 0.01


@pytest.mark.parametrize("variant", [REFERENCE, Variant(2.0, 60, CONTROLS, opposite_rotor=True)])
def test_the_r50_starts_in_trim_and_rolled(variant):
    aircraft = R50(variant)
    start = row_of(aircraft.state)
    for _ in range(100):
        aircraft.step(aircraft.trim, CALM)
    assert row_of(aircraft.state) == pytest.approx(start, abs=1e-9)
    assert start[3] * (-1 if variant.opposite_rotor else 1) > 0.04


def test_variants_differ_as_they_say():
    def response(variant):
        return feel_of(lambda: R50(variant)).to_sticks

    usual, mirror = response(REFERENCE), np.array([-1, 1, 1, -1])
    assert np.diag(usual[25]) * [1, 1, -1, 1] == pytest.approx(np.abs(np.diag(usual[25])))
    assert response(Variant(control_power=0.5))[25] == pytest.approx(usual[25] / 2, abs=0.005)
    assert response(Variant(extra_delay_ms=60))[28] == pytest.approx(usual[25])
    assert response(Variant(reversed=("tail",)))[25] == pytest.approx(usual[25] * [1, 1, 1, -1])
    assert response(Variant(opposite_rotor=True))[25] == pytest.approx(
        usual[25] * np.outer(mirror, mirror)
    )


def test_gusts_have_their_size_and_duration():
    gusts = gauss_markov(
        np.random.default_rng(0), np.outer(GUST_AXES, np.ones(300)), GUST_TIME_S, 5000
    )
    assert gusts.std(axis=(0, 2)) == pytest.approx([1, 1, 0.4], rel=0.03)
    assert np.mean(gusts[100:, 0] * gusts[:-100, 0]) == pytest.approx(np.exp(-1), abs=0.03)

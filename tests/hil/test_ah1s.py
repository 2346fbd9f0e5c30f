import os
import subprocess
import sys

import numpy as np
import pytest

if not os.environ.get("CI"):
    pytest.importorskip("jsbsim")

from flightctl.defaults import PILOTED_S
from flightctl.logs.card import Card
from flightctl.state import RATE_HZ, STEP_S, row_of, state_of
from hil.aircraft.ah1s import AH1S
from hil.aircraft.base import CALM, START_NED_M
from hil.aircraft.card import card
from hil.aircraft.hangar import hangar_of
from hil.aircraft.noise import LIGHT_GUSTS
from hil.aircraft.pilot import Aim
from hil.bench.world import World

# JSBSim's C++ is out of sight of Python's audit hooks, so the kernel is asked what it has open.
FLY_AND_COUNT_DESCRIPTORS = """
import os, sys
from hil.aircraft.ah1s import AH1S
before = os.listdir("/dev/fd")
aircraft = AH1S()
aircraft.step(aircraft.trim, (1.0, 0.0, 0.0))
sys.exit(os.listdir("/dev/fd") != before)
"""


@pytest.fixture(scope="module")
def hangar():
    return hangar_of("ah1s")


def after(seconds, wind_ned_mps=CALM):
    aircraft = AH1S()
    for _ in range(seconds * RATE_HZ):
        aircraft.step(aircraft.trim, wind_ned_mps)
    return aircraft.state


def test_it_starts_in_trim_facing_north():
    start = row_of(AH1S().state)
    assert start[:3] == START_NED_M
    assert start[5] == pytest.approx(0)
    assert row_of(after(10)) == pytest.approx(start, abs=1e-3)


def test_it_is_deterministic():
    assert after(2, (3.0, 1.0, 0.5)) == after(2, (3.0, 1.0, 0.5))


@pytest.mark.parametrize("axis", range(3))
def test_it_drifts_with_the_wind(axis):
    assert after(2, tuple(3.0 * np.eye(3)[axis])).velocity_ned_mps[axis] > 0.05


def test_it_flies_on_from_an_assigned_state():
    row = np.array([40.0, -30.0, -50.0, 0.2, -0.1, 2.0, 3.0, -2.0, 1.0, 0.03, -0.02, 0.04])
    aircraft = AH1S()
    aircraft.state = state_of(row.tolist())
    aircraft.step(aircraft.trim, CALM)
    flown = np.array(row_of(aircraft.state))
    assert flown[:6] == pytest.approx([*(row[:3] + STEP_S * row[6:9]), *row[3:6]], abs=0.002)
    assert flown[6:9] == pytest.approx(row[6:9], abs=0.06)
    assert flown[9:] == pytest.approx(row[9:], abs=0.01)


def test_each_stick_moves_its_own_axis_and_nothing_levels_the_aircraft(hangar):
    feel = hangar.feel
    response = feel.to_sticks[RATE_HZ]
    assert np.abs(response).argmax(axis=1).tolist() == [0, 1, 2, 3]
    assert np.sign(response.diagonal()).tolist() == [1, 1, -1, -1]
    assert feel.to_tilt[RATE_HZ].min() > 0.9


def test_it_prints_nothing_and_opens_no_file_or_socket(tmp_path):
    command = [sys.executable, "-c", FLY_AND_COUNT_DESCRIPTORS]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert not list(tmp_path.iterdir())


def test_the_pilot_hovers_it(hangar):
    world = World(hangar, LIGHT_GUSTS, seed=0)
    for _ in range(40 * RATE_HZ):
        world.step(b"", Aim(START_NED_M, 0.0))
        assert world.aircraft.state.position_ned_m == pytest.approx(START_NED_M, abs=0.6)


def test_the_pilot_flies_the_whole_card_on_it(hangar):
    world, flown, sticks = World(hangar, LIGHT_GUSTS, seed=1), Card(), []
    for aim in card(START_NED_M, PILOTED_S, np.random.default_rng(1)):
        world.step(b"", aim)
        sticks.append(world.autopilot.sticks)
        flown.update(world.aircraft.state, sticks[-1])
        north, east, down, roll, pitch, *_ = row_of(world.aircraft.state)
        assert np.abs(np.subtract((north, east, down), aim.position_ned_m)).max() < 8
        assert max(abs(roll), abs(pitch)) < 0.6
    # The card judges fast strokes by the shake of a model helicopter, so look at the sticks.
    assert all(item.name.startswith("fast") for item in flown.missing)
    assert np.diff(sticks[::5], axis=0).std(axis=0).min() > 0.04

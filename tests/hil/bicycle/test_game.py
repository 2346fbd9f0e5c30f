import json
import shutil
from importlib.util import find_spec

import numpy as np
import pytest

from flightctl.files import write_stored
from hil.bicycle.files import read_agent, read_ride
from hil.bicycle.game.figure import HELMET
from hil.bicycle.game.play import LINGER_S, Play
from hil.bicycle.riders import tracked
from hil.bicycle.tasks import Course
from tests.hil.bicycle.screen import virtual_screen


def test_an_agent_rides_in_the_game_as_it_does_compiled(agent_file):
    agent = read_agent(agent_file)
    play = Play(agent.course, agent, seed=7, pace=2.0)
    play.tick(0.501, 0, 1)
    compiled = tracked(agent.weights(), play.rules, 7)[1][:100].tolist()
    assert np.array(play.track) == pytest.approx(np.array(compiled))


def test_a_tour_moves_to_the_next_checkpoint_after_each_fall(agent_file):
    agent = read_agent(agent_file)
    play = Play(agent.course, agent, seed=0, pace=1.0, touring=True)
    play.tick(30, 0, 0)
    assert (play.phase, play.checkpoint) == ("fell", 0)
    play.tick(2 * LINGER_S, 0, 0)
    assert (play.phase, play.checkpoint, play.rides) == ("riding", 1, 1)


def test_only_a_better_ride_replaces_the_recording(bicycle, agent_file, tmp_path):
    kept = []
    play = Play(Course("balance"), None, seed=0, pace=1.0, keep=kept.append)
    for steer in 1, 0, -1:  # Hands off lasts longest.
        play.set_off()
        play.tick(30, steer, 0)
        play.restart()
    assert [ride.seed for ride in kept] == [0, 1]
    write_stored(tmp_path / "ride.json", kept[-1])
    facts = bicycle("compare", tmp_path / "ride.json", agent_file)
    assert facts["you"]["seconds"] == play.longest_s < facts["agent"]["seconds"]
    assert facts["agreement"] is None


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    if not (find_spec("pygame") and shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("it needs the game extra, Xvfb and xdotool")
    with virtual_screen(tmp_path_factory.mktemp("screen")) as one:
        yield one


def test_a_person_rides_by_keyboard_and_is_compared(screen, bicycle, agent_file, tmp_path):
    path = tmp_path / "ride.json"
    with screen.playing("--record", path, "--goal", "5", "30", "--pace", "4") as game:
        screen.until(lambda: screen.count(HELMET) > 1000)
        screen.xdotool("key", "space")  # So that both keys are down before the first step.
        screen.titled("paused")
        screen.xdotool("keydown", "Left", "keydown", "d", "key", "space")
        screen.titled("finished: 1")
        screen.xdotool("keyup", "Left", "keyup", "d", "key", "Escape")
        assert json.loads(game.communicate()[0])["rides"] == 1
    ride = read_ride(path)
    assert (ride.ending, ride.columns["torque_nm"][-1], ride.columns["shift_m"][-1]) == (
        "fell",
        2,
        -0.02,
    )
    assert ride.columns["tilt_rad"][-1] < 0  # Steering left throws a bicycle to the right.
    assert 0 <= bicycle("compare", path, agent_file)["agreement"] < 1


def test_a_spectator_pushes_an_agent_over_and_steps_back_a_checkpoint(screen, agent_file):
    earlier = read_agent(agent_file).checkpoints[-2].after
    with screen.playing(agent_file, "--pace", "4") as game:
        screen.xdotool("keydown", "Right")
        screen.titled("finished: [1-9]")
        screen.xdotool("keyup", "Right", "key", "b")
        screen.titled(f"after {earlier:,} episodes")
        screen.xdotool("key", "Escape")
        assert json.loads(game.communicate()[0])["pushed_s"] > 0

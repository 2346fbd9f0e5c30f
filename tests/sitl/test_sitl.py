import numpy as np
import psutil
import pytest

from flightctl.link.ardupilot import Mode
from flightctl.paths.maneuver import FIGURES
from flightctl.runtime.operator import choice
from flightctl.runtime.setup import MENU
from flightctl.safety.events import Event
from tests.helpers import flightctl
from tests.sitl.flights import (
    flip_switch,
    guided_circle_error_m,
    hover_error_m,
    our_circle_error_m,
    runtime,
)
from tests.sitl.relay import Relay
from tests.sitl.vehicle import helicopter, needs_sitl

pytestmark = needs_sitl


@pytest.fixture(scope="module")
def learned(data, tmp_path_factory):
    policy = tmp_path_factory.mktemp("sitl") / "policy.json"
    flightctl("learn", data / "ardupilot-heli" / "rate_long.tlog", "-o", policy, check=True)
    return policy


@pytest.fixture
def vehicle(data, tmp_path):
    with helicopter(tmp_path, data / "ardupilot-heli" / "rate.parm") as vehicle:
        vehicle.take_off()
        yield vehicle


def test_a_policy_from_a_log_hovers_ardupilots_helicopter(vehicle, learned, tmp_path):
    vehicle.weather(5.0, 1.5, seed=1)
    with runtime(vehicle, tmp_path, learned):
        # One run is 0.08 to 0.13 m, as the autopilot's height estimate wanders.
        assert hover_error_m(vehicle, engage=True) <= 0.15


def test_it_flies_the_circle_closer_than_ardupilot_does(vehicle, learned, tmp_path):
    ours_m = our_circle_error_m(vehicle, tmp_path, learned, 5.0, "--estimator=own")
    assert ours_m < guided_circle_error_m(vehicle, 5.0) / 6


def told(vehicle, event, seconds):
    vehicle.until(lambda: event.text in vehicle.texts, seconds)
    vehicle.texts.clear()


def engage(vehicle):
    vehicle.radio_us[6] = 1000
    flip_switch(vehicle)
    vehicle.wait(3)
    assert vehicle.mode == Mode.ACRO, vehicle.texts


def seconds_to_release(vehicle, fault):
    """By the autopilot's own report of the sticks."""
    start_s = vehicle.time_s
    fault()
    for time_s in vehicle.ticks(2):
        channels = vehicle.latest["RC_CHANNELS"]
        if [getattr(channels, f"chan{i}_raw") for i in range(1, 5)] == vehicle.radio_us[:4]:
            print(f"{fault.__name__}: the pilot had the sticks after {time_s - start_s:.2f} s")
            return time_s - start_s
    return np.inf


def test_three_figures_a_takeover_a_cut_link_and_a_killed_runtime(vehicle, learned, tmp_path):
    def takeover():
        vehicle.radio_us[6] = 1000

    def cut_link():
        relay.cut = True

    def kill_the_loop():
        psutil.Process(fly.pid).children()[0].kill()

    def kill_the_watchdog():
        fly.kill()

    vehicle.weather(3.0, 0.6, seed=1)
    with Relay(vehicle) as relay:
        with runtime(vehicle, tmp_path, learned) as fly:
            engage(vehicle)
            start_m = vehicle.truth_ned_m
            for name in FIGURES:
                vehicle.send(choice(1, MENU.index(name)))  # The autopilot routes it to us.
                told(vehicle, Event.FIGURE_DONE, 60)
                assert np.linalg.norm(vehicle.truth_ned_m - start_m) < 0.5
            vehicle.send(choice(1, MENU.index("hover")))
            assert seconds_to_release(vehicle, takeover) < 0.15
            vehicle.wait(1)
            assert vehicle.mode == Mode.LOITER

            # Nothing can ask for a mode over a cut link, so the pilot does.
            engage(vehicle)
            assert seconds_to_release(vehicle, cut_link) < 0.4
            vehicle.change_mode(Mode.LOITER)
            vehicle.wait(4)
            relay.cut = False
            vehicle.wait(5)
            assert vehicle.mode == Mode.LOITER

            engage(vehicle)
            assert seconds_to_release(vehicle, kill_the_loop) < 0.3
            vehicle.wait(2)
            assert vehicle.mode == Mode.LOITER
        assert flightctl("replay", tmp_path / "flight.tlog").returncode == 0

        with runtime(vehicle, tmp_path, learned) as fly:
            engage(vehicle)
            assert seconds_to_release(vehicle, kill_the_watchdog) < 0.3
            vehicle.wait(2)
            assert vehicle.mode == Mode.LOITER
    assert np.linalg.norm(vehicle.truth_ned_m - start_m) < 10

import pytest

from flightctl.link.ardupilot import Mode
from tests.helpers import flightctl
from tests.sitl.flights import guided_circle_error_m, hover_error_m, our_circle_error_m, runtime
from tests.sitl.vehicle import BINARY, helicopter

pytestmark = pytest.mark.skipif(not BINARY, reason="FLIGHTCTL_SITL does not name arducopter-heli")


def test_a_policy_from_a_log_hovers_ardupilots_helicopter(data, tmp_path):
    logs, policy = data / "ardupilot-heli", tmp_path / "policy.json"
    flightctl("learn", logs / "rate_long.tlog", "-o", policy, check=True)
    with helicopter(tmp_path, logs / "rate.parm") as vehicle:
        vehicle.take_off()
        vehicle.weather(5.0, 1.5, seed=1)
        with runtime(vehicle, tmp_path, policy):
            # One run is 0.08 to 0.13 m, as the autopilot's height estimate wanders.
            assert hover_error_m(vehicle, engage=True) <= 0.15
            vehicle.radio_us[6] = 1000
            vehicle.wait(1)
            assert vehicle.mode == Mode.LOITER
            assert vehicle.latest["RC_CHANNELS"].chan3_raw == vehicle.radio_us[2]


def test_it_flies_the_circle_closer_than_ardupilot_does(data, tmp_path):
    logs, policy = data / "ardupilot-heli", tmp_path / "policy.json"
    flightctl("learn", logs / "rate_long.tlog", "-o", policy, check=True)
    with helicopter(tmp_path, logs / "rate.parm") as vehicle:
        vehicle.take_off()
        ours_m = our_circle_error_m(vehicle, tmp_path, policy, 2.6)
        assert ours_m < guided_circle_error_m(vehicle, 2.6) / 2

import contextlib
import json
import math
import subprocess

from flightctl.link.ardupilot import Mode
from tests.helpers import COMMAND
from tests.sitl.flights import flip_switch, hover_error_m, runtime
from tests.sitl.vehicle import LOOPBACK, helicopter, needs_sitl

pytestmark = needs_sitl


@contextlib.contextmanager
def on_our_physics(folder, parameter_file, *options):
    command = [*COMMAND, "hil", "physics", "--port=0", "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as physics:
        try:
            told = json.loads(physics.stdout.readline())
            port, parameters = ("--sim-port-out", str(told["port"])), told["parameters"]
            with helicopter(folder, parameter_file, f"JSON:{LOOPBACK}", port, **parameters) as one:
                yield one
        finally:
            physics.terminate()
            physics.communicate()


def test_ardupilot_takes_off_and_lands_a_learned_model(data, model_file, tmp_path):
    with on_our_physics(tmp_path, data / "ardupilot-heli/raw.parm", "--model", model_file) as one:
        one.take_off()
        one.set("SIM_SPEEDUP", 20)
        assert hover_error_m(one, engage=False, seconds=20) < 0.6
        one.change_mode(Mode.LAND)
        one.until(lambda: one.truth_ned_m[2] > -0.05, 60)
        one.radio_us[2] = one.radio_us[7] = 1000
        one.until(lambda: "Disarming motors" in one.texts, 40)
        assert abs(one.truth_ned_m[2]) < 0.05


def test_fly_hovers_the_r50_through_ardupilot(data, policy_file, tmp_path):
    with on_our_physics(tmp_path, data / "ardupilot-heli/raw.parm") as vehicle:
        vehicle.take_off()
        with runtime(vehicle, tmp_path, policy_file):
            vehicle.wait(6)
            start_m = flip_switch(vehicle)
            vehicle.wait(8)
            assert max(math.dist(vehicle.truth_ned_m, start_m) for _ in vehicle.ticks(6)) < 0.15
            assert vehicle.mode == Mode.ACRO

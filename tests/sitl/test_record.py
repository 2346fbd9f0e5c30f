import json
import subprocess

import pytest

from flightctl.link.ardupilot import Mode
from flightctl.logs.read import read_flight, read_log
from flightctl.settings import Settings
from tests.helpers import COMMAND
from tests.sitl.vehicle import helicopter, needs_sitl

pytestmark = needs_sitl

STOCK = {"RC1_DZ": 20, "RC2_DZ": 20, "RC3_DZ": 10, "RC4_DZ": 15}
STOCK |= {"ACRO_RP_EXPO": 0.3, "ACRO_TRAINER": 2}


def test_record_advises_on_stock_parameters_and_logs_ardupilots_helicopter(data, tmp_path):
    log = tmp_path / "flight.tlog"
    with helicopter(tmp_path, data / "ardupilot-heli" / "rate.parm", **STOCK) as vehicle:
        vehicle.take_off()
        vehicle.change_mode(Mode.ACRO)
        command = [*COMMAND, "record", vehicle.runtime_port, f"-o{log}", "--seconds=6", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as recorder:
            vehicle.until(lambda: recorder.poll() is not None, 60)
            facts = json.load(recorder.stdout)
        assert vehicle.mode == Mode.ACRO
    assert (recorder.returncode, facts["unanswered"]) == (0, [])
    assert {one["name"]: one["value"] for one in facts["advice"]} == pytest.approx(STOCK)
    assert "Set RC1_DZ to 0" in vehicle.texts  # Forwarded to the ground station's link.
    flight = read_flight(log, Settings())
    assert (flight.mode, len(flight.calibration)) == ("ACRO", 20)
    imu = read_log(log, Settings()).series("RAW_IMU", "xacc")
    assert imu.period_s == pytest.approx(0.02, abs=0.002)

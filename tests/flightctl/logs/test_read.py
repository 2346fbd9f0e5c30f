import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightctl.errors import InputError
from flightctl.logs.overview import overview_in
from flightctl.logs.read import flight_in
from flightctl.report.review import review_of
from flightctl.settings import Settings
from tests.flightctl.logs import test_dataflash, test_tlog, test_ulog
from tests.flightctl.logs.motion import csv_of, read, table

CAUSES = {
    "formats/bench_sample.ulg": "a quadrotor.*never armed and airborne.*manual_control_setpoint",
    "formats/copter311_nan.log": "a multirotor.*V3.1, too old",
    "formats/copter31_mechanical_fail.log": "a multirotor.*V3.1, too old.*RCIN",
    "formats/copter_spline_mission.waypoints": "a mission's waypoints",
    "formats/dronekit.waypoints": "a mission's waypoints",
    "formats/mavsdk_sample.plan": "a QGroundControl plan",
    "formats/mavsdk_survey.plan": "a QGroundControl plan",
    "formats/plane38_ground.bin": "a plane.*never armed and airborne",
    "formats/plane_v1.tlog": "a plane.*no valid LOCAL_POSITION_NED",
    "formats/quad_dronekit_v1.tlog": "a quadrotor.*ATTITUDE at 2.8 Hz",
    "formats/rov_v2.tlog": "a submarine.*RC_CHANNELS at 2 Hz",
    "formats/sub41.bin": "a submarine.*RCIN at 10 Hz",
    "formats/tradheli_brownout.log": ": it is from ArduCopter V3.0.1.*no estimated position.*RCIN",
    "formats/vtol_small.ulg": "a VTOL plane.*manual_control_setpoint at 5 Hz",
    "navigation/quad106.tlog": "a quadrotor.*no valid LOCAL_POSITION_NED or RC_CHANNELS",
    "navigation/quad122a.tlog": "a quadrotor.*no valid LOCAL_POSITION_NED or RC_CHANNELS",
    "ardupilot-heli/raw.parm": "text, but no flight log",
}
LOGS = {
    "bin": test_dataflash.binary(test_dataflash.records()),
    "log": test_dataflash.text(test_dataflash.records()),
    "ulg": test_ulog.ulog(),
    "csv": csv_of(table()).encode(),
    "tlog": test_tlog.WHOLE,
}


@pytest.mark.parametrize("name", CAUSES)
def test_each_unusable_file_gets_its_own_reason(data, name):
    with pytest.raises(InputError, match=CAUSES[name]):
        read((data / name).read_bytes())


# Most edits fall on the definitions, at the start.
PLACES = st.integers(0, 1500) | st.integers(0, 150_000)
JUNK = st.binary(min_size=1, max_size=12) | st.sampled_from([b"\xff" * 8, b"e300", b'"', b"\n"])


@pytest.mark.parametrize("kind", LOGS)
@given(edits=st.lists(st.tuples(PLACES, JUNK), max_size=6), end=st.none() | PLACES)
def test_damage_gives_a_flight_or_a_message(kind, edits, end):
    data = bytearray(LOGS[kind])
    for place, junk in edits:
        data[place : place + len(junk)] = junk
    with suppress(InputError):
        for stretch in read(bytes(data[:end])).stretches:
            assert np.isfinite(stretch.rows).all()


def test_a_name_in_another_encoding_becomes_text():
    path, data = Path(os.fsdecode(b"s\xfcd.csv")), LOGS["csv"]
    assert flight_in(data, path, Settings()).name == "s?d.csv"
    assert review_of(overview_in(data, path, Settings())).name == "s?d.csv"

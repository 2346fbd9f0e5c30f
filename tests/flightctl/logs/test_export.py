import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from mcap.reader import make_reader
from pymavlink.dialects.v20 import ardupilotmega as mavlink
from scipy.spatial.transform import Rotation

import flightctl
from flightctl.errors import InputError
from flightctl.logs.columns import COLUMNS
from flightctl.logs.read import read_flight
from flightctl.logs.recording import stamped
from flightctl.settings import Settings
from flightctl.state import attitude_of
from tests.flightctl.logs import test_dataflash, test_tlog, test_ulog
from tests.flightctl.logs.flights import POLICY, flown, run, saved
from tests.helpers import frames_of, heartbeat


def exported(capsys, folder, data, name="out.csv", *options):
    (folder / "log").write_bytes(data)
    assert run(capsys, "export", folder / "log", "-o", folder / name, *options)[0] == 0
    return folder / name


@pytest.mark.parametrize(
    "data",
    [
        test_tlog.tlog(30, beat=lambda time_s: heartbeat(mode=0 if time_s < 10 else 5)),
        test_dataflash.binary(test_dataflash.records()),
        test_ulog.ulog(),
    ],
    ids=["tlog", "bin", "ulg"],
)
def test_learning_finds_the_same_flight_in_the_csv(tmp_path, capsys, data):
    path = exported(capsys, tmp_path, data)
    assert path.read_text().startswith(",".join(COLUMNS) + ",")
    ours, theirs = (read_flight(one, Settings()) for one in (path, tmp_path / "log"))
    assert (ours.mode, ours.autopilot) == (theirs.mode, theirs.autopilot)
    assert ours.duration_s == pytest.approx(theirs.duration_s, abs=0.05)
    assert ours.stretches[0].rows[:400] == pytest.approx(theirs.stretches[0].rows[:400], abs=1e-5)


def test_slow_sticks_do_not_come_back_as_fast_ones(tmp_path, capsys):
    data = test_dataflash.binary(test_dataflash.records({"H_FLYBAR_MODE": 0}))
    with pytest.raises(InputError, match="sticks at 10 Hz"):
        read_flight(exported(capsys, tmp_path, data), Settings())


def test_a_text_stays_a_text_in_a_spreadsheet(tmp_path, capsys):
    (frame,) = frames_of(mavlink.MAVLink_statustext_message(4, b'=cmd|"a",b'))
    data = test_tlog.WHOLE + stamped([frame.data], 1e9)
    with exported(capsys, tmp_path, data, "a.csv", "--message", "statustext").open() as file:
        assert [row["text"] for row in csv.DictReader(file)] == ['\'=cmd|"a",b']


@pytest.mark.parametrize("name", ["Attitude", "rc_channels_override"])
def test_a_message_is_found_in_any_case_and_without_its_sender(tmp_path, capsys, name):
    path = exported(capsys, tmp_path, saved(tmp_path).read_bytes(), "a.csv", "--message", name)
    assert {"Attitude": "rollspeed"}.get(name, "chan1_raw") in path.read_text().splitlines()[0]


def test_mcap_holds_every_message_in_order_and_a_pose_for_foxglove(tmp_path, capsys):
    path = exported(capsys, tmp_path, saved(tmp_path).read_bytes(), "a.mcap")
    log = flightctl.open_log(tmp_path / "log")
    topics, times_ns = {}, []
    with path.open("rb") as file:
        for schema, channel, message in make_reader(file).iter_messages(log_time_order=False):
            row = json.loads(message.data)
            assert (schema.encoding, channel.message_encoding) == ("jsonschema", "json")
            assert (
                channel.topic in topics
                or row.keys() == json.loads(schema.data)["properties"].keys()
            )
            topics.setdefault(channel.topic, []).append(row)
            times_ns.append(message.log_time)
    assert times_ns == sorted(times_ns)
    assert times_ns[0] == pytest.approx(1.8e18, abs=1e9)
    assert sum(len(rows) for name, rows in topics.items() if "/log/" in name) == sum(
        log.messages.counts.values()
    )
    pose, angles = topics["/tf"][500], topics["/log/ATTITUDE"][500]
    ned = Rotation.from_quat(
        attitude_of(*map(angles.get, ("roll", "pitch", "yaw"))), scalar_first=True
    )
    enu = Rotation.from_quat([pose["rotation"][axis] for axis in "xyzw"])
    north, east, down = ned.apply([1, 2, 3])
    assert enu.apply([1, -2, -3]) == pytest.approx([east, north, -down])
    assert pose["translation"]["z"] == -topics["/log/LOCAL_POSITION_NED"][500]["z"]


def test_the_api_gives_arrays_models_and_policies(tmp_path):
    log, calls = flightctl.open_log(str(saved(tmp_path))), flown()[1]
    assert log.messages["commands"]["tail_us"].tolist() == [
        c.pulses_us[3] for c in calls if c.pulses_us
    ]
    assert np.array_equal(log.flight["roll_rad"], log.messages["ATTITUDE"]["roll"])
    assert np.nanmax(np.abs(log.flight["setpoint_north_m"] - log.flight["north_m"])) < 0.3
    assert ("engaged" in [text.text for text in log.texts], log.damage) == (True, [])
    model = flightctl.load_model(POLICY.with_name("model.json"))
    assert model.dynamics == flightctl.load_policy(POLICY).dynamics
    with pytest.raises(flightctl.InputError, match="cannot read it"):
        flightctl.open_log(tmp_path / "absent")


def test_importing_flightctl_loads_nothing_heavy():
    check = "import sys, flightctl; assert not {'numpy', 'pymavlink'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_our_logs_table_has_the_reports_time_too(tmp_path):
    log = flightctl.open_log(saved(tmp_path))
    commanded = np.isfinite(log.flight["lateral_us"])
    flown_s = [call.now_s for call in flown()[1] if call.pulses_us]
    assert log.flight["report_time_s"][commanded] == pytest.approx(flown_s)

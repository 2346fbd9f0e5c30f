import json

import numpy as np
import pytest

from flightctl.cli.main import main
from flightctl.errors import InputError
from flightctl.logs.columns import COLUMNS
from flightctl.logs.read import read_flight
from flightctl.navigation.offline import estimate_log, smoothed
from flightctl.settings import Settings
from flightctl.state import row_of
from tests.flightctl.navigation.flights import circling, errors_of, logged_errors, rms
from tests.helpers import frames_of


def tlog(path, *runs):
    frames = frames_of(*(one for steps in runs for _, messages in steps for one in messages))
    path.write_bytes(b"".join(bytes(8) + frame.data for frame in frames))
    return path


def test_it_is_closer_to_the_truth_than_ardupilots_own_filter(data):
    path = data / "ardupilot-heli" / "rate_short.tlog"
    assert all(rms(logged_errors(path, estimate_log(path, Settings()))) < (0.025, 0.08, 0.3, 2.3))


@pytest.mark.parametrize("name", ["quad106.tlog", "quad122a.tlog"])
def test_it_follows_a_real_flight(data, name):
    path = data / "navigation" / name
    estimated = estimate_log(path, Settings())
    assert estimated.healthy[150:].all()
    assert rms(logged_errors(path, estimated))[2] < 2


def test_a_dataflash_log_smoothed_gives_the_flight_that_its_autopilot_saw(data):
    path = data / "ardupilot-heli" / "raw_short.bin"
    flight = read_flight(path, Settings())
    (theirs,), (ours,) = flight.stretches, smoothed(path, flight, Settings()).stretches
    assert np.array_equal(ours.rows[:, 12:], theirs.rows[:, 12:])
    errors = errors_of(ours.rows, theirs.rows)
    errors[:, :3] -= errors[:, :3].mean(axis=0)
    assert all(rms(errors) < (0.2, 0.1, 0.5, 4))
    assert rms(errors)[0] > 0.01


def test_a_ulog_at_rest_is_at_rest(data):
    estimated = estimate_log(data / "formats" / "vtol_small.ulg", Settings())
    assert estimated.origin == pytest.approx((63.417, 10.408), abs=1e-3)
    assert estimated.healthy[-1]
    assert np.abs(estimated.states.values[-1, 6:]).max() < 0.3
    assert all(tally.fused for tally in estimated.tallies.values())


def test_the_backward_pass_mends_the_start(tmp_path):
    steps = list(circling(15))
    path, truths = tlog(tmp_path / "a.tlog", steps), [row_of(state) for state, _ in steps]
    forward, both = (
        estimate_log(path, Settings(), smooth).states.values for smooth in (False, True)
    )
    errors = [rms(errors_of(rows, truths[-len(rows) :])[:200]) for rows in (forward, both)]
    assert all(errors[1][1:] < 0.8 * errors[0][1:])


def test_the_command_writes_a_table_whose_time_runs_on_through_a_reboot(tmp_path, capsys):
    path, table = tlog(tmp_path / "a.tlog", circling(5), circling(5)), tmp_path / "a.csv"
    assert main(["estimate", str(path), "-o", str(table), "--smooth", "--json"]) == 0
    facts, rows = (
        json.loads(capsys.readouterr().out),
        np.genfromtxt(table, names=True, delimiter=","),
    )
    assert rows.dtype.names == (*COLUMNS[:13], "healthy")
    assert len(rows) == facts["samples"] > 400
    assert np.diff(rows["time_s"]).min() > 0
    assert rows["healthy"].mean() == pytest.approx(facts["health"]["good"])
    assert "restarts" in facts["warnings"][0]


def test_the_command_warns_of_a_filter_that_never_settled(tmp_path, capsys):
    path = tlog(tmp_path / "a.tlog", circling(2))
    assert main(["estimate", str(path), "-o", str(tmp_path / "a.csv")]) == 0
    assert "never healthy" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("formats/sub41.bin", "no GPS"),
        ("formats/tradheli_brownout.log", "no raw IMU"),
        ("trex550/flight.csv", "no raw sensors"),
        ("formats/mavsdk_sample.plan", "plan"),
    ],
)
def test_it_says_what_a_log_lacks(data, name, cause):
    with pytest.raises(InputError, match=cause):
        estimate_log(data / name, Settings())


def test_a_log_that_is_too_short_is_refused(tmp_path):
    with pytest.raises(InputError, match="too few"):
        estimate_log(tlog(tmp_path / "a.tlog", circling(0.4)), Settings())

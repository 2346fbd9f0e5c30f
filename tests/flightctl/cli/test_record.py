import contextlib
import json
import resource
import signal
import subprocess
import sys
import time

import pytest

from flightctl.cli.main import main
from flightctl.logs.read import read_log
from flightctl.logs.streams.tlog import tlog_streams
from flightctl.settings import Settings
from hil.bench.clocks import pseudo_terminal
from tests.helpers import COMMAND


def start(*arguments, **options):
    command, pipe = [*COMMAND, *map(str, arguments), "--json"], subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, **options)


@contextlib.contextmanager
def bench():
    with start("hil", "serve") as process:
        try:
            yield json.loads(process.stdout.readline())["port"]
        finally:
            process.terminate()


def test_ctrl_c_leaves_a_readable_log_beside_the_earlier_one(tmp_path):
    earlier, log = tmp_path / "flight.tlog", tmp_path / "flight-2.tlog"
    earlier.write_bytes(b"an earlier flight")
    with bench() as port, start("record", port, "-o", earlier, "--seconds", 30) as recorder:
        assert log.name in recorder.stderr.readline()
        while recorder.poll() is None and log.stat().st_size < 28_000:  # About 3 s.
            time.sleep(0.05)
        recorder.send_signal(signal.SIGINT)
        facts = json.load(recorder.stdout)
    assert (recorder.returncode, facts["mode"], facts["unanswered"]) == (0, "ACRO", [])
    assert "slow lateral" in facts["missing"]
    assert earlier.read_bytes() == b"an earlier flight"
    recorded = read_log(log, Settings())
    assert {"RAW_IMU", "GPS_RAW_INT"} <= recorded.keys()
    streams = tlog_streams(recorded, Settings())
    assert (streams.sticks.period_s, streams.parameters["RC1_TRIM"]) == (pytest.approx(0.02), 1500)


def test_a_full_disk_is_told_at_once(tmp_path):
    options = "-o", tmp_path / "flight.tlog", "--seconds", 30
    with bench() as port, start("record", port, *options) as recorder:
        recorder.stderr.readline()  # Any earlier, the limit would cut Python's compiled files.
        resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (100, 100))
        assert any("cannot be written" in line for line in recorder.stderr)
        recorder.terminate()
        facts = json.load(recorder.stdout)
    assert (recorder.returncode, facts["log_error"]) == (1, "File too large")


def test_a_silent_port_is_no_flight(tmp_path, capsys):
    with pseudo_terminal() as (_, port):
        assert main(["record", port, "-o", str(tmp_path / "flight.tlog"), "--seconds", "1"]) == 1
    assert "No heartbeat from system 1" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("output", "cause"),
    [("a.tlog", "no such port"), ("absent/a.tlog", "folder is missing"), (".", "not a file")],
)
def test_bad_input_gets_one_message_and_no_log(output, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["record", "absent", "-o", output]) == 2
    assert cause in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_it_loads_no_heavy_library():
    code = "import sys, flightctl.cli.main, flightctl.cli.record; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert loaded & {"flightctl", "hil", "numba", "numpy"} == {"flightctl"}

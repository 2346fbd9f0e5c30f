import os
import threading

import pytest

from flightctl.cli.main import main
from flightctl.host.disk import Disk, Series
from hil.bench.clocks import pseudo_terminal
from tests.flightctl.host.far import Far, Runtime, replayed
from tests.recorded import read_recording


def test_a_log_rotates_only_on_the_ground_and_each_part_replays(policy_file, tmp_path):
    options = "--rotate", 0.01, "--shadow", "--baud", 460_800
    with (
        pseudo_terminal() as (port, name),
        Runtime(name, policy_file, tmp_path / "heli.tlog", *options) as runtime,
    ):
        far = Far(port)
        far.until(lambda: sum(one.get_type() == "HEARTBEAT" for one in far.heard) > 3)
        (first,) = tmp_path.iterdir()
        far.landed = True
        far.until(lambda: len(list(tmp_path.iterdir())) > 1)
        runtime.end(far, runtime.pid)
    assert (runtime.returncode, first.stat().st_size > 20_000) == (0, True)
    for log in tmp_path.iterdir():
        assert replayed(log)[0].now_s < 1
    setup = read_recording(first.read_bytes())[0].setup
    assert (setup.shadow, setup.baud, setup.signed) == (True, 460_800, False)
    assert "triangle" in setup.figures


@pytest.mark.parametrize(("keep_bytes", "days_left"), [(None, [1, 2, 3]), (350, [2, 3])])
def test_only_the_oldest_of_its_own_series_are_deleted(keep_bytes, days_left, tmp_path):
    others = "heli.tlog", "heli-crash.tlog", "heli-20200101-000000.bin", "x-20200101-000000.tlog"
    series = {day: f"heli-2020010{day}-000000.tlog" for day in (1, 2, 3)}
    for age, name in enumerate((*others, *series.values())):
        (tmp_path / name).write_bytes(bytes(100))
        os.utime(tmp_path / name, (age, age))
    with Disk(Series(tmp_path / "heli.tlog", True, 100, keep_bytes), bytes) as disk:
        disk.put(b"new")
    left = {*others, *map(series.get, days_left), disk.path.name}
    assert {path.name for path in tmp_path.iterdir()} == left


def test_a_flush_that_hangs_holds_up_no_write(tmp_path, monkeypatch):
    flushing, free, second = threading.Event(), threading.Event(), threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: (flushing.set(), free.wait(30)))
    with Disk(Series(tmp_path / "flight.tlog"), lambda data: data or second.set() or b"") as disk:
        disk.put(b"one")
        assert flushing.wait(30)
        disk.put(b"two")
        disk.put(b"")
        assert second.wait(30)
        assert disk.path.read_bytes() == b"onetwo"
        free.set()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--keep 10 --rotate 10", "at least twice"),
        ("--rotate 10 --log .", "not a file"),
        ("--forward 127.0.0.1", "no port number"),
        ("--signing-key absent", "cannot read it"),
    ],
)
def test_bad_options_leave_no_log(options, cause, policy_file, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pseudo_terminal() as (_, name):
        assert main(["fly", name, f"--policy={policy_file}", *options.split()]) == 2
    assert cause in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []

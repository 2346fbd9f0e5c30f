"""Files that a release wrote must open in every later one. Never write these again."""

from pathlib import Path

import pytest

from flightctl.control.policy import read_policy
from flightctl.logs.replay import replay
from flightctl.model.file import read_model
from hil.bench import runner
from hil.bench.scenario import Check, Scenario
from tests.flightctl.logs.flights import run
from tests.recorded import read_recording

RELEASED = Path(__file__).with_name("released")


@pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("*/flight.tlog")), ids=lambda p: p.parent.name
)
def test_a_releases_log_is_replayed_reported_and_exported(path, tmp_path, capsys):
    header, calls = read_recording(path.read_bytes())
    found = replay(path.read_bytes())
    assert (header.version, found.calls) == (int(path.parent.name), len(calls))
    assert (found.identical, found.commands > 40) == (True, True)
    _, report = run(capsys, "report", path, "-o", tmp_path / "a.html")
    assert (report["damage"], report["stages"][0]["error_m"] < 0.2) == ([], True)
    assert run(capsys, "export", path, "-o", tmp_path / "a.csv")[1]["rows"] > 100


def test_the_first_releases_model_and_policy_still_open_and_fly():
    folder = RELEASED / "1"
    model, policy = read_model(folder / "model.json"), read_policy(folder / "policy.json")
    header, _ = read_recording((folder / "flight.tlog").read_bytes())
    assert (header.setup.policy, model.dynamics) == (policy, policy.dynamics)
    scenario = Scenario(maneuvers=("triangle",), seeds=1, check=(Check(max_error_m=0.08),))
    (outcome,) = runner.run(runner.Bench(policy=policy).cases("released", scenario))
    assert not outcome.failures

"""Files that a release wrote must open in every later one. Never write these again."""

from pathlib import Path

import pytest

from flightctl.control.policy import read_policy
from flightctl.logs.recording import read_recording
from flightctl.model.file import read_model
from hil.bench.runner import run_scenario
from hil.bench.scenario import Check, Scenario


@pytest.mark.parametrize(
    "folder", sorted(Path(__file__).with_name("released").iterdir()), ids=lambda path: path.name
)
def test_a_releases_files_still_open_and_fly(folder):
    model, policy = read_model(folder / "model.json"), read_policy(folder / "policy.json")
    header, calls = read_recording((folder / "flight.tlog").read_bytes())
    assert (header.setup.policy, len(calls), model.dynamics) == (policy, 200, policy.dynamics)
    scenario = Scenario(maneuvers=("triangle",), seeds=1, check=(Check(max_error_m=0.08),))
    assert [one.failures for one in run_scenario("released", scenario, None, policy)] == [[]]

import json

import msgspec
import pytest

from flightctl.cli.main import main
from flightctl.files import write_stored
from flightctl.link import ardupilot
from flightctl.link.framer import Packer
from flightctl.logs.read import read_flight
from flightctl.settings import Settings
from hil.bench.autopilot import Autopilot
from hil.bench.runner import run_scenarios
from hil.bench.scenario import Scenario, shipped
from hil.identify.model import identify
from hil.search.helicopter import train

VARIANTS = {name: one for name, one in shipped(False).items() if name not in shipped(True)}


def test_the_policy_hovers_the_r50(policy_file, capsys):
    assert main(["hil", "run", "--policy", str(policy_file), "--json"]) == 0
    outcomes = {one["name"]: one for one in json.loads(capsys.readouterr().out)["scenarios"]}
    assert 0.03 < outcomes["hover"]["error_m"] <= 0.06


def test_a_policy_with_a_reversed_channel_fails(policy, tmp_path, capsys):
    mixer = {**policy.mixer, "lateral": tuple(-share for share in policy.mixer["lateral"])}
    write_stored(tmp_path / "policy.json", msgspec.structs.replace(policy, mixer=mixer))
    assert main(["hil", "run", "hover", "--policy", str(tmp_path / "policy.json")]) == 1
    assert "FAILED" in capsys.readouterr().out


@pytest.mark.parametrize("name", VARIANTS)
def test_each_variant_is_learned_from_its_own_log(name):
    (outcome,) = run_scenarios({name: VARIANTS[name]}, None, None)
    assert outcome.passed, outcome


@pytest.mark.parametrize("kind", ["rate", "raw"])
def test_ardupilots_long_log_hovers_the_model_of_its_short_log(data, kind):
    long, short = (
        identify([read_flight(data / "ardupilot-heli" / f"{kind}_{length}.tlog", Settings())]).model
        for length in ("long", "short")
    )
    (outcome,) = run_scenarios({kind: Scenario(max_error_m=0.10)}, short, train(long, seed=0))
    assert outcome.passed, outcome


def test_the_autopilot_takes_overrides_as_ardupilot_does():
    autopilot = Autopilot(ardupilot.Mode.ACRO)

    def lateral_us(steps, pulse_us=None, switch_us=2000, system=255):
        if pulse_us is not None:
            autopilot.receive(Packer(system, 191).pack(ardupilot.override(1, [1], [pulse_us])))
        for _ in range(steps):
            autopilot.step([1500] * 6 + [switch_us, 2000], [0.0] * 12)
        return autopilot.channels_us[0]

    assert lateral_us(12, 1600) == 1500  # The switch has only just gone high.
    assert lateral_us(1, 1600, system=254) == 1500
    assert lateral_us(1, 1600) == 1600
    assert lateral_us(10, ardupilot.LEAVE_US) == 1600
    assert lateral_us(5) == 1500
    assert (lateral_us(1, 1600), lateral_us(1, ardupilot.RELEASE_US)) == (1600, 1500)
    assert lateral_us(11, 1600, switch_us=1000) == 1500

import json

import msgspec
import numpy as np
import pytest

from flightctl.cli.main import main
from flightctl.control.controller import Controller
from flightctl.control.guidance import Track
from flightctl.files import write_stored
from flightctl.link import ardupilot
from flightctl.link.framer import Packer
from flightctl.logs.read import read_flight
from flightctl.paths.maneuver import Maneuver
from flightctl.paths.plan import Plan
from flightctl.settings import Settings
from hil.aircraft.base import CALM
from hil.aircraft.r50 import R50, Variant
from hil.bench.autopilot import Autopilot
from hil.bench.runner import run_scenario
from hil.bench.scenario import Check, Scenario, read_scenario, suite
from hil.identify.model import identify
from hil.search.train import train


def test_one_policy_flies_every_manoeuvre_on_the_r50(policy_file, capsys):
    assert main(["hil", "run", "--policy", str(policy_file), "--json"]) == 0
    outcomes = json.loads(capsys.readouterr().out)["outcomes"]
    assert [0.03 < one["error_m"] <= 0.06 for one in outcomes[:4]] == [True] * 4
    assert len(outcomes) == 8


def test_a_policy_with_a_reversed_channel_fails(policy, tmp_path, capsys):
    mixer = {**policy.mixer, "lateral": tuple(-share for share in policy.mixer["lateral"])}
    write_stored(tmp_path / "policy.json", msgspec.structs.replace(policy, mixer=mixer))
    (tmp_path / "short.toml").write_text('maneuvers = ["hover"]\nseeds = 1')
    assert (
        main(["hil", "run", str(tmp_path / "short.toml"), f"--policy={tmp_path / 'policy.json'}"])
        == 1
    )
    assert "FAILED" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("half-power", {"aircraft": Variant(0.5, reversed=("lateral", "collective"))}),
        (
            "short-log",
            {"aircraft": Variant(2.0, reversed=("longitudinal", "tail"), opposite_rotor=True)},
        ),
        ("stock-radio", {"aircraft": Variant(extra_delay_ms=60, stock_radio=True)}),
        ("ah1s", {}),
    ],
)
def test_each_aircraft_is_learned_from_its_own_log(name, changes):
    """A sample of the scenarios, with some merged. `flightctl hil run` flies them whole."""
    whole = read_scenario(name)
    sample = msgspec.structs.replace(
        whole, seeds=2, check=whole.check[:1], maneuvers=whole.maneuvers[:2], hover_s=30, **changes
    )
    assert [one.failures for one in run_scenario(name, sample, None, None)] == [[]] * len(
        sample.maneuvers
    )


def test_the_shipped_scenarios_are_valid():
    assert {"reference", "opposite-rotor", "windy-log"} < suite().keys()


def test_ardupilots_long_log_hovers_the_model_of_its_short_log(data):
    long, short = (
        identify([read_flight(data / "ardupilot-heli" / f"rate_{length}.tlog", Settings())]).model
        for length in ("long", "short")
    )
    scenario = Scenario(maneuvers=("hover",), check=(Check(max_error_m=0.10),))
    assert [one.failures for one in run_scenario("rate", scenario, short, train(long))] == [[]]


def ring_down_s(aircraft, policy, control):
    """After a knock on one stick in calm air, how long the rates take to stay under a tenth."""
    aircraft.state = aircraft.state._replace(position_ned_m=CALM)
    controller = Controller(
        policy, Track(Maneuver(Plan()).rows, 0.0, 0.0, (1.0, 0.0)), aircraft.state, aircraft.trim
    )
    sticks, motion = aircraft.trim, []
    for step in range(1500):
        knocked = [
            stick + 0.1 * (i == control and 1000 <= step < 1005) for i, stick in enumerate(sticks)
        ]
        sticks = controller.step(aircraft.state)
        aircraft.step(knocked, CALM)
        motion.append(
            np.linalg.norm([*aircraft.state.rates_body_radps, aircraft.state.velocity_ned_mps[2]])
        )
    motion = np.array(motion[1000:])
    return np.flatnonzero(motion > 0.1 * motion.max())[-1] / 50


@pytest.mark.parametrize("control", range(4))
def test_no_loop_rings(policy, control):
    assert ring_down_s(R50(), policy, control) < 3.0  # The bare rotor's own swing takes 1.4 s.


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

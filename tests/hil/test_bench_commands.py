"""`hil run` as users run it."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from flightctl.cli.main import main
from flightctl.files import write_stored
from hil.aircraft.base import CALM
from hil.aircraft.exact import exact_hangar
from hil.aircraft.learned import Learned
from hil.bench.library import suite
from tests.helpers import flightctl

OWN = """
import numpy as np
from beside_own import SENSE
from hil.aircraft.r50 import R50

class Heli(R50):
    def step(self, sticks, wind_ned_mps):
        super().step((SENSE * sticks[0], *sticks[1:]), wind_ned_mps)
        self.state = self.state._make(map(np.array, self.state))

class Broken(R50):
    def step(self, sticks, wind_ned_mps):
        1 / wind_ned_mps[0]
"""


@pytest.fixture
def hil_run(policy_file, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        code = main(["hil", "run", *map(str, arguments), f"--policy={policy_file}", "--json"])
        out, err = capsys.readouterr()
        return code, json.loads(out)["outcomes"] if out else err

    return run


def test_a_folder_on_two_cores_gives_a_table_junit_and_logs(policy_file, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "good.toml").write_text("Seconds = 2")
    (tmp_path / "mine" / "b<a&d\x01.toml").write_text("seconds = 2\nseeds = 2\nexpect.mode = 'RTL'")
    options = f"--policy={policy_file}", "--junit=out.xml", "--jobs=2"
    done = flightctl("hil", "run", "mine", *options, cwd=tmp_path)
    assert done.returncode == 1
    assert "FAILED: it ended in ACRO, not RTL" in done.stdout
    assert "1 passed, 1 failed" in done.stdout
    junit = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert (junit.get("tests"), junit.get("failures")) == ("2", "1")
    assert len(list(tmp_path.glob("bench-*/*.tlog"))) == 3  # Each first seed, and each failure.


def test_a_users_files_get_the_fault_scenarios(hil_run, model_file, monkeypatch):
    some = {name: suite()[name] for name in ("half-power", "takeover")}
    monkeypatch.setattr("hil.bench.library.suite", lambda: some)
    code, outcomes = hil_run(f"--model={model_file}", "--no-logs")
    assert (code, [one["scenario"] for one in outcomes]) == (0, ["takeover"])


def test_a_users_own_class_is_what_flies(hil_run):
    Path("own.py").write_text(OWN)
    Path("beside_own.py").write_text("SENSE = -1")
    code, (outcome,) = hil_run("delay", "--aircraft=own.py:Heli")
    assert code == 1
    assert outcome["flights"][0]["handbacks"]
    assert "no aircraft (KeyError" in hil_run("delay", "--aircraft=own.py:Other")[1]
    assert "ZeroDivisionError in line 13" in hil_run("delay", "--aircraft=own.py:Broken")[1]
    assert "names no class" in hil_run("delay", "--aircraft=own.py")[1]


def test_a_later_change_can_end_a_fault(hil_run):
    changes = "{ time_s = 1, downlink.cut = true }, { time_s = 1.04, downlink.cut = false }"
    Path("blip.toml").write_text(f"seconds = 2\nat = [{changes}]")
    assert hil_run("blip.toml")[0] == 0


def test_a_change_that_never_came_fails(hil_run):
    flight = "maneuvers = ['hover']\nhover_s = 1\nseeds = 1"
    Path("late.toml").write_text(f"{flight}\nat = [{{ time_s = 12, pilot.radio = 'lost' }}]")
    assert hil_run("late.toml")[1][0]["failures"] == ["it was over before the change at 12 s"]


def test_seconds_cannot_cut_a_change_off_a_tour(hil_run):
    Path("tour.toml").write_text("seconds = 200\ntour = ['triangle']\nat = [{ time_s = 100 }]")
    code, message = hil_run("tour.toml", "--seconds=60")
    assert (code, "a change at 100 s" in message) == (2, True)


@pytest.mark.parametrize("name", ["policy.json", "mine.toml"])
def test_a_piloted_log_replaces_no_policy_and_no_input(name, policy_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(policy_file, "policy.json")
    Path("mine.toml").write_text("seeds = 1")
    before = Path(name).read_bytes()
    assert main(["hil", "log", "-o", name, "--scenario=mine.toml", "--seconds=1"]) == 2
    assert Path(name).read_bytes() == before


def test_a_campaigns_log_can_be_named_on_the_command_line(hil_run):
    _, (outcome,) = hil_run("takeover", "--campaign=1", "--seed=7", "--logs=.")
    assert main(["replay", outcome["flights"][0]["log"]]) == 0


def test_jobs_go_by_the_cores_that_we_may_use(hil_run, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0}, raising=False)
    monkeypatch.setattr("multiprocessing.get_context", lambda _: pytest.fail("it started a pool"))
    assert hil_run("takeover", "interlock")[0] == 0


def test_a_model_says_when_it_leaves_its_data(hil_run, model_file):
    Path("storm.toml").write_text("seconds = 2\nat = [{ time_s = 1, gust_ned_mps = [30, 0, 0] }]")
    _, (calm, storm) = hil_run("takeover", "storm.toml", f"--model={model_file}", "--jobs=1")
    assert "outside_data_s" not in calm["flights"][0]
    assert storm["flights"][0]["outside_data_s"]["u_mps"] > 0


def test_the_exact_model_is_near_the_compiled_one(
    hil_run, identified, flight, log_file, monkeypatch
):
    monkeypatch.setattr("hil.aircraft.exact.identify", lambda _: identified)
    pair = exact_hangar(identified.model, [flight]).make(None), Learned(identified.model)
    for aircraft in pair:
        for _ in range(50):
            aircraft.step([stick + 0.05 for stick in aircraft.trim], CALM)
    assert pair[0].state.velocity_ned_mps == pytest.approx(pair[1].state.velocity_ned_mps, abs=0.05)
    write_stored(Path("model.json"), identified.model)
    assert hil_run("takeover", "--model=model.json", f"--exact={log_file}")[0] == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("at = [{ downlink.los = 0.1 }]", "unknown field `los`"),
        ("at = [{ downlink.los = 0.1 }]", "Here it takes cut, held, baud"),
        ("maneuvers = ['circle']", "nose-in-circle"),
        ("at = [{ aircraft.lag_s.rudder = 1 }]", "tail"),
        ("[at]\ntime_s = 1", "[[name]]"),
        ("at = [{ downlink.loss = nan }]", "loss"),
        ("at = [{ for_s = 1 }]", "need a `time_s`"),
        ("seconds = 2\nat = [{ time_s = 3 }]", "after the last"),
        ("at = [{ autopilot.mute = ['ATITUDE'] }]", "no MAVLink message"),
        ("expect.told = ['state_silnt']", "no event, and the nearest is 'state_silent'"),
        ("at = [{ autopilot.parameters.RC_OVERIDE_TIME = 3 }]", "misspelt RC_OVERRIDE_TIME"),
        ("seconds = 2\ncheck = [{ max_error_m = 0.001 }]", "`max_error_m` could never fail"),
        ("path.leg = [{ pause_s = 1 }]", "bad.toml: this path goes nowhere"),
    ],
)
def test_a_wrong_scenario_is_refused_by_name(hil_run, text, cause):
    Path("bad.toml").write_text(text)
    code, message = hil_run("bad.toml")
    assert code == 2
    assert cause in message
    assert not list(Path().glob("bench-*"))


def test_the_two_clocks_agree_on_a_figure(hil_run):
    Path("dash.toml").write_text("seeds = 1\npath.leg = [{ to = [2, 1, 1], turn_deg = 30 }]")
    _, (lockstep,) = hil_run("dash.toml")
    _, (real,) = hil_run("dash.toml", "--real-time")
    (flight,) = real["flights"]
    if real["bench_at_fault"] or flight["missed_ticks"] + flight["late_bench_steps"] > 10:
        pytest.skip("this computer is too busy to keep real time")
    assert real["error_m"] == pytest.approx(lockstep["error_m"], rel=0.1)
    assert Path(flight["log"]).stat().st_size

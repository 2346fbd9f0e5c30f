import json

import pytest

from flightctl.control.policy import read_policy
from flightctl.errors import InputError
from flightctl.model.file import read_model
from flightctl.settings import Channels, Settings, read_settings


def test_models_and_policies_come_back_whole(model, model_file, policy, policy_file):
    assert read_model(model_file) == model
    assert read_policy(policy_file) == policy
    assert policy.origin.logs[0].name == "piloted.tlog"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda p: p.update(version=2), "format version 2"),
        (lambda p: p.update(format="flightctl model"), "not a policy"),
        (lambda p: p["units"]["sink"].pop("speed"), "each unit needs"),
        (lambda p: p["mixer"]["tail"].pop(), "damaged"),
        (lambda p: p["dynamics"]["coefficients"][0].pop(), "31 rows"),
        (lambda p: p["origin"].update(mode="LOITER"), "damaged"),
        (lambda p: p["units"]["sink"].update(speed=float("nan")), "not a flightctl policy"),
    ],
)
def test_a_damaged_policy_is_refused(policy_file, tmp_path, damage, cause):
    document = json.loads(policy_file.read_text())
    damage(document)
    (tmp_path / "bad.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=cause):
        read_policy(tmp_path / "bad.json")


def test_a_policy_as_notepad_saves_it(policy, policy_file, tmp_path):
    (path := tmp_path / "policy.json").write_text(policy_file.read_text(), "utf-8-sig")
    assert read_policy(path) == policy


def test_settings_as_windows_saves_them(tmp_path):
    path = tmp_path / "aircraft.toml"
    path.write_bytes(
        b'\xef\xbb\xbfFallback_Modes = ["ALT_HOLD"]\r\n\r\n[Channels]\r\nSwitch = "9"\r\n'
    )
    assert read_settings(path) == Settings(Channels(switch=9), fallback_modes=("alt_hold",))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[channels]\nswich = 6", "swich"),
        ("[channels]\nswitch = 3", "channel of their own"),
        ("own_system = 256", "own_system"),
        ("own_system = 2,5", "line 1.* point in decimals"),
        ("\r\nown_system =\xa02\r\n", r"line 2, column 13, which is '\\xa0'"),
        ("own_system = [", "end of document"),
        ("fallback_modes = ['loiter', 'rtl']", "at fallback_modes 2. Here it takes alt_hold"),
        ("[csv.columns]\ntime_s = 'Time'", "the keys are name, unit, scale, offset"),
        ("[fence]\nfloor_m = -2\nceiling_m = -50", "floor under the ceiling"),
    ],
)
def test_wrong_settings_are_named(tmp_path, text, cause):
    (tmp_path / "aircraft.toml").write_text(text, "utf-8")
    with pytest.raises(InputError, match=cause):
        read_settings(tmp_path / "aircraft.toml")

import msgspec
import pytest

from flightctl.control.policy import read_policy
from flightctl.files import write_stored
from tests.flightctl.logs.flights import POLICY, flown, run, saved


@pytest.mark.parametrize("options", [(), ("--from", 8)])
def test_the_same_policy_flies_the_same_flight_again(tmp_path, capsys, options):
    code, facts = run(capsys, "replay", saved(tmp_path), "--closed-loop", *options)
    assert (code, facts["hand_backs_s"]) == (0, {})
    assert facts["error_m"] == pytest.approx(facts["flown_error_m"], rel=0.02)
    assert max(facts["rms_difference_us"].values()) < 1


def test_it_ends_with_the_last_command_that_was_flown(tmp_path, capsys):
    _, facts = run(capsys, "replay", saved(tmp_path), "--closed-loop")
    assert facts["to_s"] == pytest.approx(max(one.now_s for one in flown()[1] if one.pulses_us))


def test_a_flight_on_our_filter_is_flown_again_with_no_false_hand_back(tmp_path, capsys):
    _, facts = run(capsys, "replay", saved(tmp_path, "own filter"), "--closed-loop")
    assert facts["hand_backs_s"] == {}
    assert facts["error_m"] == pytest.approx(facts["flown_error_m"], rel=0.1)


def test_a_policy_that_steers_the_wrong_way_is_lost(tmp_path, capsys):
    policy = read_policy(POLICY)
    mixer = policy.mixer | {"lateral": tuple(-share for share in policy.mixer["lateral"])}
    write_stored(tmp_path / "bad.json", msgspec.structs.replace(policy, mixer=mixer))
    options = "--closed-loop", "--policy", tmp_path / "bad.json", "-o", tmp_path / "a.html"
    _, facts = run(capsys, "replay", saved(tmp_path), *options)
    assert facts["error_m"] > 10 * facts["flown_error_m"]
    assert "too_steep" in facts["hand_backs_s"]
    assert "would have handed back" in (tmp_path / "a.html").read_text()


def test_a_policy_takes_over_from_a_pilot(tmp_path, capsys):
    options = "--closed-loop", "--policy", POLICY, "--maneuver", "hover"
    _, facts = run(capsys, "replay", saved(tmp_path, "shadow"), *options)
    assert (facts["error_m"] < 0.15, facts["commands"] > 400) == (True, True)

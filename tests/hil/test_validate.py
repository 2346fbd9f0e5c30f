import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from flightctl.cli.main import main
from flightctl.errors import InputError
from flightctl.logs.flight import RATES, STICKS
from flightctl.logs.read import flight_in, read_flight
from flightctl.settings import Settings
from flightctl.state import CONTROLS, GRAVITY_MPS2, STEP_S
from hil.aircraft import r50
from hil.aircraft.hangar import hangar_of
from hil.aircraft.noise import LIGHT_GUSTS, Weather
from hil.aircraft.pilot import Aim
from hil.bench.piloted import piloted_log
from hil.identify.model import identify
from hil.identify.offset import aligned, position_lag_s
from hil.search.train import train
from hil.validate.held_out import BASELINE
from hil.validate.response import Hovering
from hil.validate.words import Words

BAND_RADPS = np.geomspace(0.5, 20, 60)


def flown(seed, seconds=339, weather=LIGHT_GUSTS, variant=r50.REFERENCE):
    data = piloted_log(hangar_of(variant), weather, seconds, seed)
    return flight_in(data, Path(f"{seed}.tlog"), Settings())


def changed(flight, change):
    rows = flight.stretches[0].rows.copy()
    change(rows)
    return replace(flight, stretches=[replace(flight.stretches[0], rows=rows)])


def r50_responses():
    """From the derivatives, the servos and the hold of each stick for one step."""
    matrix, sine, cosine = (
        r50.derivatives(r50.REFERENCE),
        np.sin(r50.HOVER_ROLL_RAD),
        np.cos(r50.HOVER_ROLL_RAD),
    )
    system = np.zeros((13, 13))  # u, v, w, the eight STATES, roll and pitch.
    system[:11, :3], system[:11, 3:11] = matrix[:, 8:11], matrix[:, :8]
    system[0, 12], system[1, 11], system[2, 11] = GRAVITY_MPS2 * np.array([-1, cosine, -sine])
    system[11, 3], system[12, 4], system[12, 5] = 1, cosine, -sine
    s = 1j * BAND_RADPS[:, None]
    states = np.linalg.solve(
        s[..., None] * np.eye(13) - system, np.pad(matrix[:, 11:], ((0, 2), (0, 0)))[None]
    )
    servo = np.exp(-s * (r50.SERVO_DELAY_MS / 1000 + STEP_S / 2)) / (1 + s * r50.SERVO_LAG_S)
    return states[:, [3, 4, 2, 5], range(4)] * servo


def response_errors(model):
    """The worst of any axis and frequency, in dB and in degrees."""
    ratio = Hovering(model.dynamics).responses(BAND_RADPS) / r50_responses()
    return np.abs(20 * np.log10(np.abs(ratio))).max(), np.abs(np.angle(ratio, deg=True)).max()


def assert_is_the_r50(model):
    gain_db, phase_deg = response_errors(model)
    assert (gain_db < 2, phase_deg < 15, model.problems) == (True, True, []), (gain_db, phase_deg)


def test_the_models_frequency_responses_are_the_aircrafts(model):
    assert_is_the_r50(model)


def test_the_truth_stays_in_the_band_at_every_horizon(flight):
    inside = identify([flight], [flown(1), flown(2)]).held_out.bands().inside
    assert 0.90 <= inside.mean(axis=1).min() <= inside.mean(axis=1).max() <= 0.99
    assert 0.90 <= inside.mean(axis=0).min() <= inside.mean(axis=0).max() <= 0.99


@pytest.mark.parametrize("kind", ["rate", "raw"])
def test_ardupilots_velocity_is_forecast_twice_as_well_as_by_a_linear_model(data, kind):
    long, short = (
        read_flight(data / "ardupilot-heli" / f"{kind}_{n}.tlog", Settings())
        for n in ("long", "short")
    )
    errors = {
        name: e[-1, :3].sum() for name, e in identify([long], [short]).held_out.comparison().items()
    }
    assert errors["model"] <= errors[BASELINE] / 2
    assert errors["model"] < errors["without lag variables"] / 2


def test_several_logs_combine_and_each_gets_its_wind():
    model = identify([flown(3, 150), flown(4, 150, Weather(4.0, 0.6))]).model
    assert_is_the_r50(model)
    assert [np.hypot(*log.wind_ned_mps) for log in model.origin.logs] == pytest.approx(
        [0, 4], abs=0.5
    )
    calm, windy = Words(model).logs()
    assert ("no steady wind" in calm, "m/s of wind from" in windy) == (True, True)


def test_vibration_does_not_bend_the_model(flight):
    def shake(rows):
        rotor = np.sin(2 * np.pi * 14.2 * STEP_S * np.arange(len(rows))[:, None] + [0, 1.5, 3])
        rows[:, RATES] += 0.15 * rotor + np.random.default_rng(0).normal(0, 0.02, rotor.shape)

    assert_is_the_r50(identify([changed(flight, shake)]).model)


@pytest.mark.parametrize("lag_steps", [-7, 5])
def test_a_velocity_that_is_offset_in_time_is_put_back(flight, lag_steps):
    model = identify([aligned(flight, -lag_steps)]).model
    assert model.origin.logs[0].velocity_lag_s == pytest.approx(lag_steps * STEP_S)
    assert_is_the_r50(model)


def test_a_position_that_trails_its_velocity_is_noticed(flight, model):
    def delay(rows):
        rows[1:, :3] = rows[:-1, :3]

    assert position_lag_s(changed(flight, delay)) == pytest.approx(STEP_S, abs=0.003)
    assert model.origin.position_lag_s == pytest.approx(0, abs=0.003)


def test_dead_zones_are_found_only_where_they_are(model):
    channels = identify([flown(5, variant=r50.Variant(stock_radio=True))]).model.dynamics.channels
    assert [500 * channel.dead_zone for channel in channels] == pytest.approx(
        [20, 20, 0, 15], abs=2
    )
    assert [1500 + 500 * channels[i].centre for i in (0, 1, 3)] == pytest.approx(
        [1524, 1483, 1512], abs=2
    )
    assert not any(channel.dead_zone or channel.expo for channel in model.dynamics.channels)


def hold_sticks(rows):
    rows[:, STICKS] = rows[np.arange(len(rows)) // 5 * 5, STICKS]


def lose_height(rows):
    rows[:, 2], rows[:, 8] = -15.0, 0.0


def freeze_tail(rows):
    rows[:, 15] = 0.06


@pytest.mark.parametrize(
    ("change", "subject"),
    [(hold_sticks, "sticks"), (freeze_tail, "tail"), (lose_height, "collective")],
)
def test_a_poor_log_gets_a_verdict_and_no_policy(flight, change, subject):
    model = identify([changed(flight, change)]).model
    assert subject in [problem.subject for problem in model.problems]
    with pytest.raises(InputError):
        train(model)


def test_a_still_hover_shows_neither_a_wind_nor_stale_sticks(monkeypatch):
    monkeypatch.setattr("hil.bench.piloted.card", lambda start, *_: [Aim(start, 0.0)] * 5000)
    model = identify([flown(0, weather=Weather(0.0, 0.8))]).model
    assert [problem.subject for problem in model.problems] == list(CONTROLS)
    assert Words(model).logs() == ["0.tlog: 100 s of ACRO."]


def test_logs_of_different_settings_do_not_combine(flight):
    first, second = (replace(flight, sha256=str(dz), calibration={"RC1_DZ": dz}) for dz in (0, 20))
    with pytest.raises(InputError, match="RC1_DZ is 0 in one and 20 in another"):
        identify([first, second])


def test_a_short_log_fails_the_check_and_is_reported(tmp_path, capsys):
    log = tmp_path / "<b>short.tlog"
    log.write_bytes(piloted_log(hangar_of(r50.REFERENCE), LIGHT_GUSTS, 45, seed=0))
    assert main(["identify", str(log), "-o", str(tmp_path / "model.json"), "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["problems"][0]["subject"] == "duration"
    page = (tmp_path / "model.report.html").read_text()
    assert ("NOT good enough" in page, "&lt;b&gt;short" in page, "<b>short" in page) == (
        True,
        True,
        False,
    )
    for command in ["learn", str(log)], ["train", str(tmp_path / "model.json")]:
        assert main([*command, "-o", str(tmp_path / "policy.json")]) == 1
        assert "flight card" in capsys.readouterr().out
    assert not (tmp_path / "policy.json").exists()


@pytest.mark.parametrize(
    "command",
    [
        "identify a.tlog -o model.json --report kept.json",
        "learn a.tlog -o new.json --start kept.json --report kept.json",
        "experiments --evaluations 1 -o kept.json",
    ],
)
def test_a_page_never_replaces_a_policy(command, policy_file, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("kept.json").write_bytes(policy_file.read_bytes())
    assert main(command.split()) == 2
    assert "would replace a policy" in capsys.readouterr().err


def test_the_real_t_rex_is_learned_and_its_weak_channels_are_named(data):
    identified = identify([read_flight(data / "trex550" / "flight.csv", Settings())])
    assert [problem.subject for problem in identified.model.problems] == ["collective", "tail"]
    roll, pitch, *_ = identified.evidence.correlation
    assert (roll > 0.7, pitch > 0.77) == (True, True)

from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from pymavlink.dialects.v20 import ardupilotmega as mavlink

import flightctl
from flightctl.cli.main import main
from flightctl.errors import InputError
from flightctl.logs.export.csv import flight_csv, flight_table
from flightctl.logs.overview import overview_in
from flightctl.logs.recording import stamped
from flightctl.report.html import report_page
from flightctl.report.review import review_of
from flightctl.report.thinning import thinned
from flightctl.report.verdict import verdict_of
from flightctl.safety.events import Event
from flightctl.settings import Settings
from tests.flightctl.logs import test_read, test_tlog
from tests.flightctl.logs.flights import flown, flown_on_px4, log_of, run, saved
from tests.helpers import frames_of


def reviewed(data):
    return review_of(overview_in(data, Path("log"), Settings(), as_flown=True))


@pytest.mark.parametrize(
    ("kind", "calls", "good", "words"),
    [
        ("usual", None, True, ["flew the path for", "the pilot lowered the switch"]),
        ("usual", 400, False, ["start of the path", "still engaged", "last position"]),
        ("usual", 100, None, ["never engaged"]),
        ("too fast", None, False, ["start of the path", "handed back at", "faster than the limit"]),
        ("too fast", None, False, ["m up, at 1.", "under way, in LOITER", "last position"]),
        ("shadow", None, True, ["The pilot flew", "shadowing ended"]),
    ],
)
def test_the_verdict_says_what_was_flown_and_why_it_ended(kind, calls, good, words):
    setup, every = flown(kind)
    verdict = reviewed(log_of(setup, every[:calls])).verdict
    assert verdict.good is good
    assert [one for one in words if one not in str(verdict)] == []


def test_a_flight_on_px4_is_replayed_reported_and_flown_again(tmp_path, capsys):
    (log := tmp_path / "a.tlog").write_bytes(log_of(*flown_on_px4()))
    review = reviewed(log.read_bytes())
    assert (review.verdict.good, run(capsys, "replay", log)[0]) == (True, 0)
    _, time_s, pulses_us = review.overview.groups["commands"]
    in_force = review.overview.groups["sticks"].held_at(time_s[5:-5] + 0.03)
    assert np.abs(1500 + 500 * in_force - pulses_us[5:-5]).max() <= 2
    _, facts = run(capsys, "replay", log, "--closed-loop")
    assert facts["error_m"] == pytest.approx(facts["flown_error_m"], abs=0.01)


def test_an_engagement_that_went_wrong_while_settling_counts_for_the_worst():
    review = reviewed(log_of(*flown()))
    (whole,) = review.engagements
    lost = whole._replace(stages=[whole.stages[0]._replace(worst_error_m=3.0)])
    assert "3.00 m at worst" in str(verdict_of(review.overview, [whole, lost]))


def test_a_warning_is_told_and_not_taken_for_a_cause():
    setup, calls = flown("too fast")
    warned = [
        replace(call, events=[Event.OVERRUN, *call.events])
        if Event.TOO_FAST in call.events
        else call
        for call in calls
    ]
    verdict = str(reviewed(log_of(setup, warned)).verdict)
    assert f"“{Event.OVERRUN.text}”" in verdict
    assert f"s: {Event.TOO_FAST.text}." in verdict


@pytest.mark.parametrize("event", [b"ENGAGED", b"RELEASED"])
def test_an_engagement_is_known_though_damage_took_its_event(event):
    whole = log_of(*flown("too fast"))
    at = whole.index(event)
    (expected,) = reviewed(whole).engagements
    (found,) = reviewed(whole[: at - 200] + bytes(512) + whole[at + 312 :]).engagements
    assert found[:2] == pytest.approx(expected[:2], abs=0.1)
    assert found.causes is not None


def test_a_flight_on_our_filter_is_shown_to_its_end_and_at_its_height():
    setup, calls = flown("own filter")
    groups = reviewed(log_of(setup, calls)).overview.groups
    _, time_s, places_m = groups["position"]
    assert (time_s[0] < 0.1, time_s[-1]) == (True, calls[-1].now_s)
    assert np.abs(np.diff(places_m, axis=0)).max() < 0.3
    assert groups["setpoint"].values[0, 2] == pytest.approx(places_m[0, 2], abs=0.5)


def test_a_ground_stations_log_shows_what_flightctl_said():
    heard = (
        stamped([*(frame.data for frame in call.received), *call.sent], 1e9 + call.now_s)
        for call in flown("too fast")[1]
    )
    review = reviewed(b"".join(heard))
    assert Event.TOO_FAST.text in [text.text for text in review.overview.texts if text.warns]
    assert "flightctl gave" in str(review.verdict)


def test_both_flights_of_an_overlay_are_told(tmp_path, capsys):
    logs = [str(saved(tmp_path, kind, f"{kind}.tlog")) for kind in ("usual", "too fast")]
    main(["report", *logs, "-o", str(tmp_path / "a.html")])
    assert Event.TOO_FAST.text in capsys.readouterr().out


def test_an_old_log_gives_its_voltages_and_its_velocity(data):
    flight = flightctl.open_log(data / "formats/copter31_mechanical_fail.log").flight
    known = {name: one[np.isfinite(one)] for name, one in flight.items() if one.dtype == float}
    assert (known["battery_v"][0], known["board_v"][0]) == pytest.approx((16.91, 4.962))
    for axis in "north", "east":
        assert np.corrcoef(np.gradient(known[f"{axis}_m"]), known[f"v_{axis}_mps"])[0, 1] > 0.9


def test_the_error_is_the_distance_from_the_ideal_path():
    review = reviewed(log_of(*flown()))
    (stage,) = (one for one in review.engagements[0].stages if one.name == "path")
    start, end = stage.ideal_ned_m[[0, -1]]
    assert (np.linalg.norm(end - start), (start - end)[2]) == pytest.approx((17**0.5, 1), abs=0.01)
    places = review.overview.groups["position"].within(stage.start_s, stage.end_s).values
    line = np.linspace(start, end, 2000)
    distances_m = np.linalg.norm(places[:, None] - line, axis=2).min(axis=1)
    assert stage.error_m == pytest.approx(np.sqrt(np.mean(distances_m**2)), rel=0.2)


def test_the_models_forecast_follows_the_flight():
    review = reviewed(log_of(*flown()))
    flown_radps = review.overview.groups["body rates"].at(review.forecast.time_s)
    assert ((review.forecast.values[:, 3:] - flown_radps).std(0) < 0.7 * flown_radps.std(0)).all()


def test_thinning_keeps_spikes_and_holes():
    time_s, values = np.arange(360_000) / 50, np.sin(np.arange(360_000.0))[:, None]
    time_s[200_000:] += 5
    values[[12_345, 300_001]] = [[9], [-9]]
    kept_s, kept = thinned(time_s, values)
    assert len(kept) < 25_000
    assert kept_s[np.abs(kept[:, 0]) == 9].tolist() == time_s[[12_345, 300_001]].tolist()
    assert kept_s[np.isnan(kept[:, 0])].tolist() == [time_s[199_999]]


def test_the_last_position_survives_a_torn_end():
    (fix,) = frames_of(
        mavlink.MAVLink_global_position_int_message(0, 471234567, 81234567, *[0] * 6)
    )
    review = reviewed(test_tlog.WHOLE + stamped([fix.data], 1e9) + bytes(300) + b"\xfd\xffjunk")
    assert "47.1234567°, 8.1234567°" in str(review.verdict)
    assert "cut off" in report_page(review)


@pytest.mark.parametrize(
    ("name", "words", "lacking"),
    [
        ("ardupilot-heli/raw_short.bin", "GUIDED, ACRO and LAND", set()),
        ("ardupilot-heli/link_20s.raw", "covers 20 s", {"vibration"}),
        ("formats/quad_dronekit_v1.tlog", "Low Battery!", set()),
        ("formats/rov_v2.tlog", "submarine", set()),
        ("formats/plane_v1.tlog", "MANUAL and AUTO", {"estimator status"}),
        ("formats/sub41.bin", "submarine", {"latitude and longitude"}),
        ("formats/plane38_ground.bin", "shows no flight", set()),
        ("formats/tradheli_brownout.log", "still under way", {"sticks"}),
        ("formats/copter311_nan.log", "crash check", {"vibration"}),
        ("formats/copter31_mechanical_fail.log", "crash check", {"body rates"}),
        ("formats/bench_sample.ulg", "no barometer found", {"position"}),
        ("formats/vtol_small.ulg", "VTOL", {"vibration"}),
        ("navigation/quad122a.tlog", "quadrotor", {"sticks"}),
        ("trex550/flight.csv", "68 s", {"GPS status"}),
    ],
)
def test_each_sample_gives_a_report_and_an_export(data, tmp_path, capsys, name, words, lacking):
    code, facts = run(capsys, "report", data / name, "-o", tmp_path / "a.html")
    assert (code, words in facts["verdict"]) == (0, True)
    assert lacking <= {*facts["lacks"]} - {"attitude"} == {*facts["lacks"]}
    assert run(capsys, "export", data / name, "-o", tmp_path / "a.csv")[1]["rows"] > 10


@pytest.mark.parametrize("kind", [*test_read.LOGS, "ours"])
@settings(max_examples=10)
@given(
    edits=st.lists(st.tuples(test_read.PLACES, test_read.JUNK), max_size=6),
    end=st.none() | test_read.PLACES,
)
def test_damage_gives_a_report_or_a_message(kind, edits, end):
    data = bytearray(test_read.LOGS.get(kind) or log_of(*flown()))
    for place, junk in edits:
        data[place : place + len(junk)] = junk
    with suppress(InputError):
        review = reviewed(bytes(data[:end]))
        assert "nan" not in str(review.verdict)
        assert report_page(review).endswith("</html>")
        assert flight_csv(flight_table(review.overview)).startswith(b"time_s,north_m")

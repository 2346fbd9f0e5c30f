import socket

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.cli.main import main
from flightctl.control.policy import read_policy
from flightctl.files import write_stored
from flightctl.link.framer import scan
from flightctl.logs import play, recording
from flightctl.logs.recording import Entry, Recorder
from flightctl.logs.replay import replay
from flightctl.safety.events import Event
from tests.flightctl.logs import test_tlog
from tests.flightctl.logs.flights import POLICY, SETUPS, flown, log_of, run, saved
from tests.helpers import frames_of

MIDDLE = 400  # A call in the figure.


def stiffer(policy):
    unit = policy.units["sink"]
    name = max(unit, key=lambda weight: abs(unit[weight]))
    units = policy.units | {"sink": unit | {name: 1.05 * unit[name]}}
    return msgspec.structs.replace(policy, units=units)


def changed(**fields):
    setup, calls = flown()
    return log_of(setup, [*calls[:MIDDLE], replace(calls[MIDDLE], **fields), *calls[MIDDLE + 1 :]])


@pytest.mark.parametrize("kind", SETUPS)
def test_a_flight_replays_exactly(kind):
    setup, calls = flown(kind)
    found = replay(log_of(setup, calls))
    assert (found.identical, found.whole_core, found.notes) == (True, True, [])
    assert found.calls == len(calls)
    assert found.commands == sum(bool(call.pulses_us) for call in calls) > 100
    assert found.events == sum(len(call.events) for call in calls)


def test_a_what_if_tells_of_its_path_as_fly_does(tmp_path, capsys):
    (log := tmp_path / "a.tlog").write_bytes(log_of(*flown()))
    (path := tmp_path / "down.toml").write_text("leg = [{ to = [0, 0, -3] }]")
    main(["replay", str(log), "--maneuver", str(path)])
    assert "3.0 m below its start" in capsys.readouterr().err


def test_one_weight_makes_it_fail(tmp_path, capsys):
    setup, calls = flown()
    other = msgspec.structs.replace(setup, policy=stiffer(setup.policy))
    (tmp_path / "a.tlog").write_bytes(log_of(other, calls))
    code, facts = run(capsys, "replay", tmp_path / "a.tlog")
    assert (code, facts["identical"], facts["difference"]["subject"]) == (1, False, "commands")


def test_one_sample_makes_it_fail():
    received = flown()[1][MIDDLE].received.copy()
    at = [frame.message_id for frame in received].index(mavlink.MAVLINK_MSG_ID_ATTITUDE)
    message = received[at].decode()
    message.roll += 0.01
    (received[at],) = frames_of(message)
    difference = replay(changed(received=received)).difference
    assert (difference.call, difference.subject) == (MIDDLE, "commands")


@pytest.mark.parametrize(
    ("fields", "subject"), [({"events": [Event.OVERRUN]}, "events"), ({"sent": []}, "messages")]
)
def test_the_first_difference_is_named(fields, subject):
    found = replay(changed(**fields))
    assert (found.identical, found.difference.call) == (False, MIDDLE)
    assert found.difference.subject == subject


@pytest.mark.parametrize(
    ("processor", "apart_us", "identical"), [(None, 1, False), ("vax", 1, True), ("vax", 2, False)]
)
def test_only_another_processor_may_differ_by_a_microsecond(
    monkeypatch, processor, apart_us, identical
):
    first, *rest = flown()[1][MIDDLE].pulses_us
    with monkeypatch.context() as patch:
        if processor:
            patch.setattr(recording.platform, "machine", lambda: processor)
        log = changed(pulses_us=(first + apart_us, *rest))
    assert replay(log).identical == identical


def test_another_cores_log_is_compared_by_its_commands(monkeypatch):
    monkeypatch.setattr(recording, "core_digest", lambda: "another")
    found = replay(changed(sent=[]))
    assert (found.identical, found.whole_core, found.events) == (True, False, 0)
    assert "no sign of damage" in found.notes[0]
    assert not replay(changed(pulses_us=(1500,) * 4)).identical


def test_comparing_nothing_is_no_pass(tmp_path, capsys):
    setup, calls = flown()
    assert [replay(log_of(setup, calls[:count])).identical for count in (0, 5)] == [False, False]
    (tmp_path / "a.tlog").write_bytes(test_tlog.WHOLE)
    code, complaint = run(capsys, "replay", tmp_path / "a.tlog")
    assert (code, "Give --policy" in complaint) == (2, True)


def test_a_cut_passes_and_a_hole_does_not():
    setup, calls = flown()
    log = log_of(setup, calls[:200])
    for lost in range(1, 420, 13):
        found = replay(log[:-lost])
        assert found.identical
        assert found.calls >= 198
    found = replay(log[:-5000] + bytes(512) + log[-4488:])
    assert (found.identical, found.difference, found.unreached > 5) == (False, None, True)
    skipping = (Entry(number, call) for number, call in enumerate(calls[:200]) if number != 180)
    found = replay(Recorder(setup, 0).encode(skipping))
    assert (found.identical, found.calls, found.unreached) == (False, 180, 19)


def test_a_second_writer_and_a_rescue_continue_a_log():
    setup, calls = flown()
    rescue = Entry(0, replace(calls[-1], events=[Event.LOOP_LOST]), rescue=True)
    later = [*(Entry(number, calls[number]) for number in range(198, 220)), rescue]
    found = replay(log_of(setup, calls[:200]) + Recorder(setup, 1.8e9, False).encode(later))
    assert (found.identical, found.calls, "watchdog" in found.notes[0]) == (True, 220, True)


def test_a_what_if_shows_other_commands_and_other_hand_backs(tmp_path, capsys):
    log = saved(tmp_path)
    assert run(capsys, "replay", log, "--policy", POLICY)[0] == 0
    write_stored(tmp_path / "other.json", stiffer(read_policy(POLICY)))
    options = "--policy", tmp_path / "other.json", "-o", tmp_path / "a.csv"
    code, facts = run(capsys, "replay", log, *options)
    rows = np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True)
    apart_us = np.sqrt(np.mean((rows["collective_us"] - rows["flown_collective_us"]) ** 2))
    assert (code, facts["hand_backs_s"]) == (1, {})
    assert facts["rms_difference_us"]["collective"] == pytest.approx(apart_us) != 0

    (tmp_path / "slow.toml").write_text("limits.speed_mps = 1.5")
    _, facts = run(capsys, "replay", log, "--config", tmp_path / "slow.toml")
    ended_s = next(call.now_s for call in flown("too fast")[1] if Event.TOO_FAST in call.events)
    assert facts["hand_backs_s"] == {"too_fast": ended_s}


def test_a_what_if_has_the_command_that_went_out_with_a_hand_back(tmp_path, capsys):
    setup, calls = flown()
    log = log_of(setup, [*calls[:MIDDLE], replace(calls[MIDDLE], events=[Event.RELEASED])])
    (tmp_path / "a.tlog").write_bytes(log)
    assert run(capsys, "replay", tmp_path / "a.tlog", "--policy", POLICY)[1]["identical"]


def test_a_what_if_needs_no_flight_of_ours(tmp_path, capsys):
    (tmp_path / "a.tlog").write_bytes(test_tlog.WHOLE)
    options = "--policy", POLICY, "--from", 2, "--to", 4
    code, facts = run(capsys, "replay", tmp_path / "a.tlog", *options)
    assert (code, facts["identical"], round(facts["commands"], -1)) == (0, None, 100)
    assert facts["rms_difference_us"]["longitudinal"] > 10  # It would brake.


def test_a_what_if_does_not_blame_the_link_that_it_makes_up(tmp_path, capsys):
    (tmp_path / "a.tlog").write_bytes(test_tlog.WHOLE)
    _, facts = run(capsys, "replay", tmp_path / "a.tlog", "--policy", POLICY, "--from", 0)
    assert "state_slow" not in facts["hand_backs_s"]


def test_a_what_if_on_a_damaged_log_keeps_to_its_engagement(tmp_path, capsys):
    log, whole = tmp_path / "a.tlog", log_of(*flown())
    engaged_s = next(call.now_s for call in flown()[1] if Event.ENGAGED in call.events)
    log.write_bytes(bytes(512) + whole[512:])
    _, facts = run(capsys, "replay", log, "--policy", POLICY)
    assert facts["from_s"] == pytest.approx(engaged_s, abs=0.03)
    at = whole.index(b"ENGAGED")
    log.write_bytes(whole[: at - 900] + bytes(512) + whole[at - 388 :])
    assert "before the log's first damage" in run(capsys, "replay", log, "--policy", POLICY)[1]


def test_playing_keeps_the_pace_and_sends_no_command(tmp_path, capsys, monkeypatch):
    clock = [0.0]

    def monotonic():
        clock[0] += 0.001
        return clock[0]

    monkeypatch.setattr(play, "time", type("Clock", (), {"monotonic": monotonic}))
    monkeypatch.setattr(play, "LOOK_S", 0.0)
    with socket.socket(type=socket.SOCK_DGRAM) as station:
        station.bind(("127.0.0.1", 0))
        station.settimeout(5)
        options = f"--port=udpout:127.0.0.1:{station.getsockname()[1]}", "--from=4.99", "--to=5.51"
        code, facts = run(capsys, "replay", saved(tmp_path), *options, "--pace=0.5")
        heard = scan(b"".join(station.recv(300) for _ in range(facts["played"])))[0]
    assert (code, clock[0]) == (0, pytest.approx(1.0, abs=0.02))
    assert heard == [f for call in flown()[1] if 4.99 < call.now_s < 5.51 for f in call.received]


@pytest.mark.parametrize("core", [recording.core_digest, lambda: "another"])
def test_a_call_that_has_lost_a_whole_frame_is_a_hole(monkeypatch, core):
    setup, calls = flown()
    lost, log = calls[MIDDLE].received[-1].data, log_of(setup, calls)
    monkeypatch.setattr("flightctl.logs.replay.core_digest", core)
    at = log.index(lost)
    found = replay(log[: at - 8] + log[at + len(lost) :])
    assert (found.identical, found.difference, found.calls) == (False, None, MIDDLE)


@pytest.mark.parametrize("command", [["replay"], ["report", "-o", "a.html"]])
def test_joined_logs_are_not_taken_for_one(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    log = log_of(*flown())
    (tmp_path / "a.tlog").write_bytes(log + log)
    assert main([*command, "a.tlog"]) == 2
    assert f"head -c {len(log)}`" in capsys.readouterr().err

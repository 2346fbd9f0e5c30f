"""`hil serve` and `hil run --port`, with the far end and the real clock simulated."""

import contextlib
import itertools
import json

import pytest

from flightctl.cli.main import main
from flightctl.coach.coach import Coach
from flightctl.link import messages
from flightctl.link.framer import Framer, Packer
from flightctl.paths.maneuver import choose
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.setup import Setup
from flightctl.settings import Settings
from flightctl.state import STEP_S
from hil.bench.timing import Timing


@pytest.fixture
def far_end(monkeypatch):
    """Takes a function from bytes and a time to frames, which outlives each flight."""

    def connect(answer):
        steps = itertools.count()

        def real_time(trial, _port, should_stop, attendants=()):
            sent = []
            while not trial.over and not should_stop():
                trial.hear(b"".join(sent))
                for attend in attendants:
                    attend()
                sent = answer(trial.step(b""), next(steps) * STEP_S)
            return Timing()

        for module in "flightctl.cli.bench", "hil.bench.sortie":
            monkeypatch.setattr(f"{module}.real_time", real_time)
            monkeypatch.setattr(f"{module}.open_port", lambda *_: contextlib.nullcontext())

    return connect


def fly(policy, **options):
    endpoint, framer = Endpoint(Setup(policy, **options)), Framer()
    return lambda data, now_s: endpoint.call(framer.feed(data), now_s).sent


def record(coach):
    framer = Framer()
    return lambda data, now_s: coach.step(framer.feed(data), now_s)[:1]


def serve(capsys, *options):
    code = main(["hil", "serve", "--port=far", *options])
    return code, capsys.readouterr().out


def test_a_hover_is_measured(far_end, policy, capsys):
    far_end(fly(policy))
    code, out = serve(capsys, "--seconds=2", "--json")
    facts = json.loads(out.splitlines()[-1])
    assert (code, facts["held"], facts["completed"]) == (0, True, True)
    assert facts["error_m"] < 0.1


@pytest.mark.parametrize(
    ("option", "code", "said"),
    [
        ("--seconds=25", 0, "Error (triangle): 0.0"),
        ("--seconds=2", 0, "give the --maneuver"),
        ("--maneuver=triangle", 0, "Error (triangle): 0.0"),
        ("--maneuver=nose-in-circle", 1, "a corner or a turn was missed"),
    ],
)
def test_a_figure_is_never_measured_as_a_hover(far_end, policy, capsys, option, code, said):
    far_end(fly(policy, plan=choose("triangle").plan))
    found, out = serve(capsys, option)
    assert (found, said in out, "(hover)" in out) == (code, True, False)


def test_it_is_no_failure_to_be_watched(far_end, policy, capsys):
    heartbeat = Packer(255, messages.OUR_COMPONENT).pack(messages.heartbeat())
    for watcher in fly(policy, shadow=True), lambda *_: [heartbeat]:
        far_end(watcher)
        code, out = serve(capsys, "--seconds=1")
        assert (code, "only watched" in out) == (0, True)


def test_the_pilot_flies_the_card_for_record(far_end, capsys):
    coach = Coach(Settings(), baud=115_200)
    far_end(record(coach))
    assert serve(capsys, "--seconds=270")[0] == 0
    assert coach.logbook.card.missing == []


def test_the_pilot_hovers_for_a_runtime_even_after_record(far_end, policy, capsys):
    coach = Coach(Settings(), baud=115_200)
    watch, recorder, runtime = (
        record(coach),
        record(Coach(Settings(), 115_200)),
        fly(policy, shadow=True),
    )

    def answer(data, now_s):
        watch(data, now_s)
        return (recorder if now_s < 8 else runtime)(data, now_s)

    far_end(answer)
    assert main(["hil", "serve", "--port=far", "--seconds=10"]) == 0
    assert capsys.readouterr().err.count("flies the card") == 1
    assert not any(item.flown_s for item in coach.logbook.card.items[:-1])


@pytest.mark.parametrize(
    ("scenario", "said"),
    [("rotor-off", "did not engage (rotor_off)"), ("frozen", "s for state_frozen")],
)
def test_a_refusal_or_a_hand_back_is_named(far_end, policy, capsys, scenario, said):
    far_end(fly(policy))
    code, out = serve(capsys, "--seconds=1", f"--scenario={scenario}")
    assert (code, said in out, "Error" in out) == (1, True, False)


def test_one_runtime_on_a_port_passes_whatever_it_flew_before(far_end, policy, policy_file, capsys):
    far_end(fly(policy))
    names = "reboot", "radio-lost", "radio-returns", "long-delay", "heartbeat-only"
    main(["hil", "run", *names, "--port=far", f"--policy={policy_file}"])
    assert "4 passed, 0 failed, 1 skipped" in capsys.readouterr().out

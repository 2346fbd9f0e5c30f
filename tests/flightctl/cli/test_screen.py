from argparse import Namespace

from flightctl.cli.screen import Screen
from flightctl.host.tether import Report
from flightctl.runtime.endpoint import Endpoint
from tests.flightctl.logs.flights import flown


def shown(capsys, kind, silent_steps=0):
    setup, calls = flown(kind)
    heard = [(call.received, call.now_s) for call in calls[:300]]
    heard += [([], heard[-1][1] + 0.03 * (step + 1)) for step in range(silent_steps)]
    endpoint = Endpoint(setup)
    with Screen(Namespace(json=False), setup) as screen:
        for frames, now_s in heard:
            screen.show([Report(0, endpoint.call(frames, now_s), status=endpoint.core.status())])
    return "".join(capsys.readouterr())


def test_a_cut_cable_is_not_blamed_on_the_baud_rate(capsys):
    text = shown(capsys, "usual", silent_steps=50)
    assert "released" in text
    assert "ok      stream rates" in text
    assert "baud rate" not in text


def test_a_filter_that_has_only_hovered_asks_for_a_turn(capsys):
    assert "° off: fly a turn and a dash" in shown(capsys, "own filter")

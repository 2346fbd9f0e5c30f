from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from flightctl.safety.alarms import Alarms
from flightctl.safety.events import Event

STEP_S = 1 / 64  # Exact in binary.


def standing(event, pattern):
    alarms = Alarms()
    return [
        event in alarms.update([event] * on, i * STEP_S, STEP_S) for i, on in enumerate(pattern)
    ]


@given(st.sampled_from(Event))
def test_an_event_begins_and_clears_by_its_two_times(event):
    stood = standing(event, [True] * 128 + [False] * 400)
    assert 0 <= stood.index(True) * STEP_S - event.after_s < STEP_S
    assert 0 <= (stood.index(False, 127) - 127) * STEP_S - event.clear_s <= STEP_S


def test_a_flickering_condition_counts_if_it_mostly_holds():
    assert standing(Event.SATURATED, [True, True, True, False] * 100)[-2]
    assert not any(standing(Event.SATURATED, [True, False, False] * 100))


def test_every_event_fits_a_status_line_and_is_told_from_the_others():
    assert max(len(event.text.encode()) for event in Event) <= 50
    assert len({event.text for event in Event}) == len(Event.__members__)


def test_the_manual_lists_every_event_under_its_consequence():
    manual = (Path(__file__).parents[3] / "docs" / "flying.md").read_text()
    _, *lists = manual.partition("### An aircraft")[0].split("\n**These")
    for event in Event:
        place = {"FALL_BACK": 0, "RELEASE": 1, "REFUSE": 2}.get(event.consequence.name, 3)
        assert [f"`{event.name.lower()}`" in one for one in lists] == [i == place for i in range(4)]

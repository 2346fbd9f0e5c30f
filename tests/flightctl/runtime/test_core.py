import math

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightctl.control.controller import Controller
from flightctl.paths.plan import Leg, Plan
from flightctl.safety.events import Event
from tests.flightctl.runtime.rig import ACRO, ALT_HOLD, LOITER, RELEASE, Rig


def test_engagement_starts_from_the_pilots_sticks(policy):
    rig = Rig(policy)
    rig.row[3] = 0.2
    commands = np.array([(*rig.pilot_us, *RELEASE[4:]), *rig.engage()])
    assert np.abs(commands[1:3] - commands[0]).max() <= 2
    assert np.abs(np.diff(commands, axis=0)).max() <= 15
    assert np.abs(commands[-1] - commands[0]).max() > 50
    assert rig.modes_asked == []


def test_a_start_with_the_switch_high_does_not_engage(policy):
    rig = Rig(policy)
    rig.switch_us = 2000
    assert rig.run(200) == []
    assert len(rig.engage()) == 40


def test_the_switch_releases_in_the_same_step_and_asks_for_loiter(policy):
    rig = Rig(policy)
    rig.engage()
    rig.switch_us = 1500
    assert rig.run(1) == [RELEASE]
    assert set(rig.run(100)) == {RELEASE}
    assert rig.run(100) == []
    assert rig.modes_asked == [LOITER]


def test_a_refused_fallback_gives_way_to_the_next(policy):
    rig = Rig(policy)
    rig.engage()
    rig.accepts, rig.switch_us = {ALT_HOLD}, 1000
    rig.run(100)
    assert rig.modes_asked == [LOITER, ALT_HOLD]


def test_silence_releases_within_200_ms_and_its_end_does_not_engage(policy):
    rig = Rig(policy)
    rig.engage()
    assert set(rig.run(9, silent=True)) == {RELEASE}
    rig.run(100, silent=True)
    assert set(rig.modes_asked) == {LOITER}
    assert rig.run(200) == []


@pytest.mark.parametrize(
    ("field", "value", "event"),
    [
        (0, math.nan, Event.STATE_SILENT),
        (10, math.inf, Event.STATE_SILENT),
        (1, 5.0, Event.STATE_JUMPED),
        (5, 0.5, Event.STATE_JUMPED),
    ],
)
def test_a_bad_state_gets_no_command(policy, field, value, event):
    rig = Rig(policy)
    rig.engage()
    rig.row[field] = value
    assert set(rig.run(20)) == {RELEASE}
    assert event in rig.events


def test_the_stamps_wrap_is_survived_and_a_reboot_is_not(policy):
    rig = Rig(policy, start_ms=2**32 - 2500)
    rig.engage()
    assert RELEASE not in rig.run(100)
    rig.stamp_ms = 0
    assert rig.run(1) == [RELEASE]


def test_another_system_is_not_listened_to(policy):
    rig = Rig(policy)
    rig.engage()
    assert set(rig.run(20, system=2)) == {RELEASE}


def test_the_pilots_choice_of_mode_stands(policy):
    rig = Rig(policy)
    rig.engage()
    rig.mode = ALT_HOLD
    assert set(rig.run(100)) == {RELEASE}
    assert rig.modes_asked == []


def test_the_policys_mode_is_asked_for_only_once_we_have_the_sticks(policy):
    rig = Rig(policy, mode=LOITER)
    rig.echoes = False
    assert (rig.engage() + rig.run(10))[-1] == RELEASE
    assert (rig.modes_asked, Event.IGNORED in rig.events) == ([], True)
    rig.echoes = True
    assert RELEASE not in rig.engage()
    assert rig.modes_asked == [ACRO]


def test_a_refused_mode_ends_the_engagement(policy):
    rig = Rig(policy, mode=LOITER)
    rig.accepts = set()
    assert rig.engage()[-1] == RELEASE
    assert Event.MODE_REFUSED in rig.events


def test_nothing_engages_on_the_ground(policy):
    rig = Rig(policy)
    rig.landed = True
    assert rig.engage() == []
    assert rig.events[-2:] == [Event.NOT_FLYING, Event.REFUSED]


def test_a_path_that_would_leave_the_fence_is_not_begun(policy):
    rig = Rig(policy, plan=Plan((Leg(to=(0, 0, -9)),)))
    assert rig.engage() == []
    assert rig.events[-2:] == [Event.OUTSIDE_FENCE, Event.REFUSED]


def test_nothing_engages_in_a_failsafe(policy):
    rig = Rig(policy)
    rig.failsafe = True
    assert rig.engage() == []
    assert rig.events[-2:] == [Event.FAILSAFE, Event.REFUSED]


def switched_on(policy, mode):
    rig = Rig(policy, mode=mode)
    rig.run(50)
    rig.switch_us = 2000
    return rig


def test_a_mode_that_we_changed_unseen_is_changed_back(policy):
    rig = switched_on(policy, LOITER)
    rig.run(2)
    assert rig.mode == ACRO
    rig.run(15, silent=True)
    assert rig.mode == LOITER


def test_a_mode_chosen_while_we_take_the_sticks_stands(policy):
    rig = switched_on(policy, LOITER)
    rig.run(1)
    rig.mode = ALT_HOLD
    assert set(rig.run(50)) == {RELEASE}
    assert rig.modes_asked == []


def test_the_fallback_is_asked_for_again_only_when_we_can_see_that_it_is_needed(policy):
    rig = Rig(policy)
    rig.engage()
    rig.run(75, silent=True)
    assert rig.modes_asked == [LOITER]
    rig.mode, rig._replies = ACRO, []  # The request was lost.
    rig.run(5)
    assert rig.modes_asked == [LOITER, LOITER]


def test_a_stall_ends_the_engagement(policy):
    rig = Rig(policy)
    rig.engage()
    rig.now_s += 3
    assert set(rig.run(100)) == {RELEASE}


def test_a_spin_in_a_pirouette_is_flown_through(policy):
    rig = Rig(policy, plan=Plan((Leg(turn_deg=720),)))
    rig.engage()
    rig.run(200)
    rig.row[11] = -0.7
    for _ in range(1000):
        rig.row[5] -= 0.014
        assert RELEASE not in rig.run(1)


def test_a_policy_that_raises_hands_back(policy, monkeypatch):
    rig = Rig(policy)
    rig.engage()
    monkeypatch.setattr(Controller, "step", lambda *_: 1 / 0)
    assert rig.run(1) == [RELEASE]
    assert rig.modes_asked == [LOITER]


def test_a_policy_that_overflows_hands_back(policy):
    huge = {axis: dict.fromkeys(unit, 1e308) for axis, unit in policy.units.items()}
    rig = Rig(msgspec.structs.replace(policy, units=huge))
    assert rig.engage()[-1] == RELEASE
    assert Event.POLICY_FAILED in rig.events


def test_every_event_fits_a_status_line():
    assert max(len(event.text.encode()) for event in Event) <= 50


actions = st.one_of(
    st.tuples(st.just("switch"), st.sampled_from([0, 1000, 1500, 2000])),
    st.tuples(st.sampled_from(["run", "silence"]), st.integers(1, 40)),
    st.tuples(st.integers(0, 11), st.floats(width=32) | st.floats(-0.25, 0.25, width=32)),
)


@given(st.lists(actions, max_size=25))
def test_commands_are_in_range_and_need_a_fresh_move_of_the_switch(policy, script):
    rig = Rig(policy)
    rig.engage()
    allowed, seen_low = True, False
    for action, value in script:
        if action == "switch":
            rig.switch_us = value
        elif isinstance(action, int):
            rig.row[action] = value
        if action != "silence" and rig.switch_us:
            allowed = rig.switch_us == 2000 and (allowed or seen_low)
            seen_low = rig.switch_us == 1000 or (seen_low and rig.switch_us == 1500)
        for pulses_us in rig.run(value if action in ("run", "silence") else 1, action == "silence"):
            assert pulses_us[4:] == RELEASE[4:]
            if pulses_us == RELEASE:
                allowed = False
            else:
                assert allowed
                assert all(1000 <= pulse <= 2000 for pulse in pulses_us[:4])

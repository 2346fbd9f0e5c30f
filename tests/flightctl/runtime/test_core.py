"""What the bench's scenarios, which are the fault tests, cannot see from the end of a line."""

import copy

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.control.controller import Controller
from flightctl.link.framer import Packer
from flightctl.runtime.calls import Hold
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.operator import choice
from flightctl.runtime.setup import Setup, proved_figures
from flightctl.safety.events import Event
from tests.flightctl.runtime.rig import ACRO, ALT_HOLD, LOITER, RELEASE, Rig


def test_engagement_starts_from_the_pilots_sticks(policy):
    rig = Rig(Setup(policy, probes=False))
    rig.row[3] = 0.2
    commands = np.array([rig.pilot_us, *rig.engage(40)])
    assert np.abs(commands[1:3] - commands[0]).max() <= 2
    assert np.abs(np.diff(commands, axis=0)).max() <= 15
    assert np.abs(commands[-1] - commands[0]).max() > 50
    assert rig.modes_asked == []


def test_a_policy_that_raises_hands_back(policy, monkeypatch):
    rig = Rig(Setup(policy))
    rig.engage()
    monkeypatch.setattr(Controller, "command", lambda *_: 1 / 0)
    assert (rig.run(1), rig.modes_asked) == ([RELEASE], [LOITER])


def test_a_reset_of_the_estimator_leaves_the_commands_as_they_were(policy):
    plain, reset = Rig(Setup(policy, probes=False)), Rig(Setup(policy, probes=False))
    for rig in plain, reset:
        rig.row[3] = 0.0
        rig.engage()
    reset.row[0], reset.row[2], reset.row[5] = 5.0, -7.0, 0.5
    assert np.abs(np.subtract(plain.run(20), reset.run(20))).max() <= 3
    assert reset.events[-1] is Event.ESTIMATOR_RESET


def test_an_estimate_that_keeps_resetting_is_not_flown_on(policy):
    rig = Rig(Setup(policy))
    rig.engage()
    for _ in range(4):
        rig.row[0] += 1.0
        last = rig.run(1)
    assert (last, Event.STATE_JUMPED in rig.events) == ([RELEASE], True)


@pytest.mark.parametrize(("mode", "asked"), [(None, [LOITER]), (ALT_HOLD, [])])
def test_a_rescue_leaves_the_pilots_mode_alone(policy, mode, asked):
    rig = Rig(setup := Setup(policy))
    rig.engage()
    rig.endpoint, rig.mode = Endpoint(setup, rescuing=rig.endpoint.core.hold), mode or rig.mode
    assert rig.run(80) == [RELEASE] * 50
    assert (rig.modes_asked, rig.endpoint.core.hold) == (asked, Hold.NOTHING)


@pytest.mark.parametrize(
    ("parameters", "remedy"),
    [
        ({"RC_OVERRIDE_TIME": -1}, "RC_OVERRIDE_TIME is -1: set it to 0.3"),
        ({"RC_OVERRIDE_TIME": 0}, "RC_OVERRIDE_TIME is 0: set it to 0.3"),
        ({"MAV_GCS_SYSID": 7}, "MAV_GCS_SYSID is 7: set it to 255"),
        ({"RC_OPTIONS": 33}, "RC_OPTIONS is 33: clear its bits 0 and 1"),
        ({"RCMAP_YAW": 5}, "RCMAP_YAW is 5: Set channels.tail to 5"),
        ({"FLTMODE_CH": 4}, "a stick shares the mode or interlock channel"),
        ({"RC2_REVERSED": 1}, "RC2_REVERSED is 1: set it to 0, or learn again"),
    ],
)
def test_a_failed_check_blocks_and_names_its_remedy(policy, parameters, remedy):
    origin = msgspec.structs.replace(policy.origin, calibration={"RC2_REVERSED": 0.0})
    setup = Setup(msgspec.structs.replace(policy, origin=origin))
    assert Rig(setup, RC2_REVERSED=0).engage()
    rig = Rig(setup, **{"RC2_REVERSED": 0} | parameters)
    assert rig.engage() == []
    assert any(message.text.startswith(remedy) for message in rig.messages("STATUSTEXT"))
    assert rig.messages("PARAM_SET") == []


def test_a_parameter_that_is_put_right_unannounced_is_noticed(policy):
    rig = Rig(Setup(policy), RC7_OPTION=0)
    assert rig.engage() == []
    rig.parameters["RC7_OPTION"] = 46
    rig.run(750)
    assert rig.engage()


def test_our_heartbeat_does_not_hide_the_loss_of_a_watched_ground_station(policy):
    for watched, system in (0, 255), (1, 1):
        rig = Rig(Setup(policy), FS_GCS_ENABLE=watched)
        rig.run(150)
        assert [frame.system for frame, _ in rig.sent if frame.message_id == 0][-1] == system


def ask(rig, message):
    before = len(rig.sent)
    rig.deliver(Packer(255, 190).pack(message))
    return [m for _, m in rig.sent[before:] if m.get_type() in ("COMMAND_ACK", "PARAM_VALUE")]


def test_the_operator_is_always_answered(policy):
    rig = Rig(Setup(policy, figures={"triangle": proved_figures(policy)["triangle"]}))
    results = [ask(rig, choice(1, number))[0].result for number in (1, 2, 1.5, -1, float("nan"))]
    assert results == [mavlink.MAV_RESULT_ACCEPTED] + [mavlink.MAV_RESULT_DENIED] * 4
    other = mavlink.MAVLink_command_long_message(1, 191, 400, 0, *[0] * 7)
    assert ask(rig, other)[0].result == mavlink.MAV_RESULT_UNSUPPORTED
    assert ask(rig, choice(2, 1)) == []
    assert ask(rig, mavlink.MAVLink_param_request_list_message(1, 0))[0].param_value == 1
    for wanted, kept in (3, 1), (0, 0):
        answer = ask(rig, mavlink.MAVLink_param_set_message(1, 191, b"MANEUVER", wanted, 9))
        assert answer[0].param_value == kept


def test_a_mode_switch_that_moves_to_no_effect_only_delays_the_fallback(policy):
    rig = Rig(Setup(policy, probes=False), FLTMODE_CH=5)
    rig.engage(30)
    rig.mode_switch_us, rig.switch_us = 1100, 1000
    rig.run(10)
    assert rig.modes_asked == []
    rig.run(10)
    assert rig.modes_asked == [LOITER]


def test_a_heartbeat_that_was_on_its_way_does_not_end_the_fallback(policy):
    rig = Rig(Setup(policy, probes=False), mode=LOITER)
    rig.engage(3)
    rig.switch_us = 1000
    rig.run(3)
    assert rig.modes_asked == [ACRO, LOITER]
    rig.mode = ACRO  # So the request was lost, and what we saw of LOITER was old.
    rig.run(20)
    assert rig.mode == LOITER


@pytest.mark.parametrize("output", [3, 4, 5])
def test_a_model_that_overflows_hands_back(policy, output):
    (table,) = copy.deepcopy(policy.dynamics.coefficients)
    table[15][output] = table[16][output] = table[18][output] = 1e160
    rig = Rig(Setup(replace(policy, dynamics=replace(policy.dynamics, coefficients=[table]))))
    rig.engage(100)
    assert {Event.POLICY_FAILED, Event.MODEL_MISMATCH} & {*rig.events}
    assert Event.RELEASED in rig.events

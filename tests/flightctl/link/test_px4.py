import math

import pytest
from msgspec.structs import replace
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.errors import InputError
from flightctl.link.framer import Packer, scan
from flightctl.link.pulses import stick_of
from flightctl.link.px4_peer import Px4Peer
from flightctl.paths.maneuver import choose
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.setup import Setup
from flightctl.safety.events import Event
from flightctl.settings import Settings
from tests.flightctl.link import px4_mock as mock
from tests.flightctl.logs.motion import read
from tests.helpers import frames_of


class Rig:
    def __init__(self, policy, maneuver="hover", **parameters):
        origin = replace(policy.origin, autopilot="px4", calibration={"MC_ACRO_R_MAX": 100.0})
        setup = Setup(replace(policy, origin=origin), plan=choose(maneuver).plan)
        setup.require_safe("policy")
        self.px4, self.endpoint = mock.Px4(**parameters), Endpoint(setup)
        self.events, self.path, self.uplink, self._answer = [], [], True, b""

    def run(self, seconds):
        for _ in range(round(50 * seconds)):
            frames = scan(self.px4.step(self._answer * self.uplink))[0]
            call = self.endpoint.call(frames, self.px4.now_ms / 1000)
            self._answer = b"".join(call.sent)
            self.events += call.events
            self.path.append(self.px4.aircraft.state.position_ned_m)
        return self

    def engage(self):
        self.run(2.4).px4.channels_us[mock.SWITCH_CHANNEL] = 2000
        return self.run(1)

    def seconds_to_the_pilot(self):
        assert self.px4.source == "mavlink"
        return next(step / 50 for step in range(1, 99) if self.run(0.02).px4.source == "rc")


def test_every_command_is_the_stick_that_a_ulog_shows_and_comes_back_as_sent():
    peer = Px4Peer(Settings(), {})
    for i in range(1001):
        pulses_us = 1000 + i, 2000 - i, 1000 + i, 1000 + 3 * i % 1001
        (frame,) = scan(Packer(255, 191).pack(peer.command(pulses_us)))[0]
        setpoint = mock.setpoint_of(frame.decode())
        assert setpoint == pytest.approx([*map(stick_of, pulses_us)], abs=1e-6)
        peer.update(frames_of(mock.streamed(setpoint)), i / 50)
        assert peer.radio.sticks_us == pulses_us


def test_a_figure_is_flown_and_the_pilot_gets_the_aircraft_back_in_position_mode(policy):
    rig = Rig(policy, "rectangle").engage()
    px4, (north, east, down) = rig.px4, rig.path[-50]
    assert (px4.source, px4.mode) == ("mavlink", mock.ACRO)
    while Event.FIGURE_DONE not in rig.events:
        assert Event.RELEASED not in rig.run(1).events
    for ahead_m, up_m in (5, 0), (5, 4), (-5, 4), (-5, 0):
        assert min(math.dist(at, (north + ahead_m, east, down - up_m)) for at in rig.path) < 0.3
    px4.channels_us[mock.SWITCH_CHANNEL] = 1000
    rig.run(0.04)
    assert (px4.mode, px4.setpoint[0], px4.setpoint[1], px4.setpoint[3]) == (mock.POSITION, 0, 0, 0)
    assert px4.setpoint[2] == pytest.approx(px4.aircraft.trim[2], abs=0.03)
    assert rig.seconds_to_the_pilot() <= 0.42
    assert rig.run(2).px4.commands[-1][0] < px4.now_ms - 2300
    assert Event.NO_FALLBACK not in rig.events


def test_a_cut_uplink_gives_the_pilot_the_sticks(policy):
    rig = Rig(policy).engage()
    rig.uplink = False
    assert rig.seconds_to_the_pilot() <= 0.4
    assert Event.IGNORED in rig.run(0.3).events


def test_a_refused_fallback_is_followed_by_the_next(policy):
    rig = Rig(policy).engage()
    rig.px4.accepts.remove(mock.POSITION)
    rig.px4.channels_us[mock.SWITCH_CHANNEL] = 1000
    assert rig.run(0.2).px4.mode == mock.ALTITUDE


@pytest.mark.parametrize("channel", [mock.MODE_CHANNEL, mock.KILL_CHANNEL])
def test_a_switch_that_px4_ignores_ends_the_flight_and_begins_no_other(policy, channel):
    rig = Rig(policy).engage()
    rig.px4.channels_us[channel] = 1200
    assert rig.seconds_to_the_pilot() <= 0.46
    assert rig.px4.mode == mock.POSITION
    rig.px4.channels_us[channel] = 1000
    assert rig.run(1).events.count(Event.ENGAGED) == 1
    rig.px4.channels_us[mock.SWITCH_CHANNEL] = 1000
    assert rig.engage().events.count(Event.ENGAGED) == 2


def test_a_failsafe_is_seen_at_once_and_not_cancelled_by_our_sticks(policy):
    rig = Rig(policy).engage().run(0.64)
    rig.px4.mode, rig.px4.status = mock.RETURN, mavlink.MAV_STATE_CRITICAL
    assert Event.MODE_CHANGED in rig.run(0.14).events
    sent = len(rig.px4.commands)
    assert (len(rig.run(1).px4.commands), rig.px4.mode) == (sent, mock.RETURN)


@pytest.mark.parametrize(
    ("name", "value", "event"),
    [
        ("radio", False, Event.RADIO_SILENT),
        ("armed", False, Event.NOT_FLYING),
        ("landed", True, Event.NOT_FLYING),
        ("status", mavlink.MAV_STATE_FLIGHT_TERMINATION, Event.ROTOR_OFF),
        ("flags", mock.HEALTHY & ~mavlink.ESTIMATOR_POS_HORIZ_REL, Event.ESTIMATOR_BAD),
        ("flags", mock.HEALTHY | mavlink.ESTIMATOR_CONST_POS_MODE, Event.ESTIMATOR_BAD),
        ("velocity_ratio", 1.5, Event.ESTIMATOR_BAD),
        ("frames", (mavlink.MAV_FRAME_LOCAL_FRD,) * 2, Event.STATE_INVALID),
        ("offset_m", math.nan, Event.STATE_INVALID),
    ],
)
def test_a_fault_ends_the_flight(policy, name, value, event):
    rig = Rig(policy).engage()
    rig.events = []
    setattr(rig.px4, name, value)
    assert {event, Event.RELEASED} <= {*rig.run(0.7).events}


@pytest.mark.parametrize("offset_m", [0.2, 3.0])
def test_an_announced_reset_does_not_move_the_aircraft(policy, offset_m):
    rig = Rig(policy).engage().run(4)
    before = rig.path[-1]
    rig.px4.resets, rig.px4.offset_m = 1, offset_m
    assert Event.ESTIMATOR_RESET in rig.run(3).events
    assert math.dist(before, rig.path[-1]) < 0.08


def test_a_velocity_in_body_axes_is_turned():
    px4, peer = mock.Px4(), Px4Peer(Settings(), {})
    px4.frames = mavlink.MAV_FRAME_LOCAL_NED, mavlink.MAV_FRAME_BODY_FRD
    px4.aircraft.state = px4.aircraft.state._replace(
        attitude=(0.5, 0.5, 0.5, 0.5), velocity_ned_mps=(1.0, 2.0, 3.0)
    )
    peer.update(frames_of(next(px4._streams(px4.setpoint, False))), 0.0)
    assert peer.states.state.velocity_ned_mps == pytest.approx((1, 2, 3))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("COM_RC_IN_MODE", rule) for rule in (0, 1, 2, 3, 4, 5, 7)),
        ("COM_RC_LOSS_T", 0.5),
        ("COM_RC_LOSS_T", 0.2),
        ("NAV_RCL_ACT", 5),
        ("NAV_RCL_ACT", 6),
        ("MAN_ARM_GESTURE", 1),
        ("MAN_KILL_GEST_T", 3.0),
        ("RC_MAP_ROLL", 0),
        ("MC_ACRO_R_MAX", 720.0),
    ],
)
def test_an_unsafe_parameter_is_named_and_nothing_is_commanded(policy, name, value):
    rig = Rig(policy, **{name: value}).engage()
    (failed,) = (check for check in rig.endpoint.core.status().checklist if not check.passed)
    assert failed.finding.startswith(f"{name} is {value:g}: ")
    assert (Event.REFUSED in rig.events, rig.px4.commands) == (True, [])


@pytest.mark.parametrize(
    ("parameters", "event"),
    [
        ({"RC_MAP_KILL_SW": mock.SWITCH_CHANNEL}, Event.PREFLIGHT_FAILED),
        ({"RC_MAP_FLTM_BTN": 1 << mock.SWITCH_CHANNEL - 1}, Event.PREFLIGHT_FAILED),
        ({"RC8_REV": -1}, Event.ROTOR_OFF),
        ({"RC_ENG_MOT_TH": -0.75}, Event.ROTOR_OFF),
    ],
)
def test_nothing_engages_on_a_shared_switch_or_with_the_motor_off(policy, parameters, event):
    rig = Rig(policy, **parameters).engage()
    assert (event in rig.events, rig.px4.commands) == (True, [])


def test_another_autopilot_is_refused(policy):
    rig = Rig(policy)
    rig.px4.autopilot = mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA
    assert (Event.REFUSED in rig.engage().events, rig.px4.commands) == (True, [])


def test_a_tlog_from_px4_is_not_learned_from():
    px4 = mock.Px4()
    with pytest.raises(InputError, match=r"from PX4.*\.ulg"):
        read(b"".join(bytes(8) + px4.step(b"") for _ in range(100)))

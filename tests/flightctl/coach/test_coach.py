import random
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.coach.coach import TEXT_S, Coach
from flightctl.defaults import PILOTED_S
from flightctl.link.ardupilot import Mode
from flightctl.link.framer import scan
from flightctl.logs.read import flight_in
from flightctl.logs.recording import stamped
from flightctl.settings import Settings
from flightctl.state import RATE_HZ, STEP_S
from hil.aircraft.card import card
from hil.aircraft.hangar import hangar_of
from hil.aircraft.noise import LIGHT_GUSTS
from hil.aircraft.r50 import REFERENCE
from hil.bench.autopilot import Autopilot
from hil.bench.world import World
from tests.helpers import frames_of, heartbeat, sample

STOCK = {"RC1_DZ": 20, "RC2_DZ": 20, "RC3_DZ": 10, "RC4_DZ": 15}
STOCK |= {"ACRO_RP_EXPO": 0.3, "ACRO_TRAINER": 2}
HOVER = [0.0, 0.0, -10.0, *[0.0] * 9]


class Line:
    """A coach in lockstep with the bench's autopilot, over a line that `passes` some frames."""

    def __init__(self, parameters=None, passes=lambda frame: True, baud=115_200):
        self.coach, self.autopilot = Coach(Settings(), baud), Autopilot(Mode.ACRO, parameters)
        self.passes, self.now_s = passes, 0.0
        self.radio_us = [1500] * 8
        self.sent, self.shown, self.log = [], [], []

    def exchange(self, frames):
        frames = list(filter(self.passes, frames))
        self.log.append(stamped((frame.data for frame in frames), self.now_s))
        data, notices = self.coach.step(frames, self.now_s)
        sent = scan(data)[0]
        self.sent += [(self.now_s, frame.decode()) for frame in sent]
        self.shown += notices
        self.now_s += STEP_S
        self.autopilot.receive(b"".join(frame.data for frame in filter(self.passes, sent)))

    def run(self, seconds):
        for _ in range(round(seconds * RATE_HZ)):
            self.exchange(scan(b"".join(self.autopilot.step(self.radio_us, HOVER)))[0])
        return self

    def told(self, words):
        """Whether both the terminal and the ground station were told."""
        texts = (message.text for _, message in self.sent if message.get_type() == "STATUSTEXT")
        return any(words in one.full for one in self.shown) and any(words in one for one in texts)

    @property
    def flown_s(self):
        return self.coach.logbook.card.flown_s


@pytest.fixture(scope="module")
def whole_flight():
    line, world = Line(STOCK), World(hangar_of(REFERENCE), LIGHT_GUSTS, seed=0)
    world.autopilot = line.autopilot
    for aim in card(world.aircraft.state.position_ned_m, PILOTED_S, np.random.default_rng(0)):
        line.exchange(scan(b"".join(world.step(b"", aim)))[0])
    return line


def test_the_reader_finds_the_flight_that_the_card_counted(whole_flight):
    flight = flight_in(b"".join(whole_flight.log), Path("recorded.tlog"), Settings())
    assert 330 < whole_flight.flown_s <= flight.duration_s
    assert (len(flight.calibration), flight.calibration["RC4_DZ"]) == (20, 15)


def test_the_pilot_is_led_through_the_card_in_short_spaced_texts(whole_flight):
    texts = [sent for sent in whole_flight.sent if sent[1].get_type() == "STATUSTEXT"]
    assert all(later - earlier >= TEXT_S for (earlier, _), (later, _) in pairwise(texts))
    assert {text.text for _, text in texts} <= {notice.brief for notice in whole_flight.shown}
    assert texts[-1][1].text == "The card is complete: land when you like"
    assert any(text.text.endswith("16/17, fly flying time") for _, text in texts)
    warnings = [notice.brief for notice in whole_flight.shown if notice.warns]
    assert sorted(warnings) == sorted(f"Set {name} to 0" for name in STOCK)


def test_it_sends_no_control_and_no_heartbeat(whole_flight):
    kinds = {(one.get_type(), getattr(one, "command", None)) for _, one in whole_flight.sent}
    interval = "COMMAND_LONG", mavlink.MAV_CMD_SET_MESSAGE_INTERVAL
    assert kinds == {interval, ("PARAM_REQUEST_READ", None), ("STATUSTEXT", None)}


def test_good_parameters_are_read_within_a_second_and_raise_no_warning():
    line = Line().run(1)
    assert line.coach.parameters.unanswered == []
    assert not any(notice.warns for notice in line.run(20).shown)


def test_parameters_survive_the_loss_of_a_quarter_of_all_frames():
    chance = random.Random(0).random
    line = Line(STOCK, lambda _: chance() > 0.25).run(12)
    assert line.coach.parameters.unanswered == []
    assert {advice.name for advice in line.coach.advice} == set(STOCK)


def test_an_autopilot_that_never_gives_parameters_is_recorded_all_the_same():
    line = Line(passes=lambda frame: frame.message_id != mavlink.MAVLINK_MSG_ID_PARAM_VALUE).run(20)
    assert line.flown_s > 15
    assert any("did not give RC1_MIN" in notice.full for notice in line.shown)
    assert max(at_s for at_s, one in line.sent if one.get_type() == "PARAM_REQUEST_READ") < 12


def test_an_autopilot_that_boots_late_is_still_asked():
    line = Line(STOCK, lambda _: False).run(30)
    assert line.shown[0].brief == "No heartbeat from system 1"
    line.passes = lambda _: True
    assert line.run(30).told("Set ACRO_TRAINER to 0")
    assert not line.told("Hz, not 50")


def test_swapped_channels_are_put_right_in_the_settings():
    assert Line({"RCMAP_ROLL": 2}).run(3).told("Set channels.lateral to 2 in --config")


def test_a_parameter_may_be_corrected_before_the_flight_but_not_during_it():
    def announce(name):
        line.exchange(frames_of(mavlink.MAVLink_param_value_message(name, 0, 9, 1, 0)))

    line = Line({"RC1_DZ": 20, "RC2_DZ": 20}).run(1)
    announce(b"RC1_DZ")
    line.run(6)
    announce(b"RC2_DZ")
    assert line.run(6).told("RC2_DZ changed after take-off")
    assert (line.coach.advice, line.coach.changed) == ([], {"RC2_DZ"})


@pytest.mark.parametrize(("baud", "asked"), [(115_200, False), (230_400, True)])
def test_raw_sensors_are_asked_for_where_the_line_has_room(baud, asked):
    streams = {getattr(one, "param1", None) for _, one in Line(baud=baud).run(3).sent}
    assert (mavlink.MAVLINK_MSG_ID_RAW_IMU in streams) == asked


def test_streams_are_asked_for_again_after_a_reboot():
    line = Line().run(10)
    line.autopilot, before_s = Autopilot(Mode.ACRO), line.flown_s
    assert 4 < line.run(10).flown_s - before_s < 9.9


@pytest.mark.parametrize(("every", "rate_hz", "counts"), [(2, 25, True), (5, 10, False)])
def test_slow_sticks_are_reported_with_their_rate(every, rate_hz, counts):
    def passes(frame):
        sticks = frame.message_id == mavlink.MAVLINK_MSG_ID_RC_CHANNELS
        return not sticks or frame.decode().time_boot_ms // 20 % every == 0

    line = Line(passes=passes).run(12)
    assert line.told(f"RC_CHANNELS comes at {rate_hz} Hz")
    assert line.flown_s > 7 if counts else line.flown_s == 0


def test_only_the_mode_that_is_learned_from_counts():
    line = Line()
    line.autopilot.mode = Mode.LOITER
    assert (line.run(10).told("Flight in LOITER does not count"), line.flown_s) == (True, 0)
    line.autopilot.mode = Mode.ACRO
    line.run(20).autopilot.mode = Mode.STABILIZE
    assert line.run(12).told("The card was begun in ACRO, not STABILIZE")
    assert line.flown_s == pytest.approx(20, abs=0.1)


def test_the_sticks_are_needed_and_the_switch_is_not():
    line = Line()
    line.radio_us[0] = 0
    assert (line.run(10).told("No valid sticks"), line.flown_s) == (True, 0)
    line.radio_us = [1500] * 4 + [0] * 4
    assert line.run(5).flown_s == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize(
    ("system", "landed", "counted_s"), [(1, False, 10), (1, True, 0), (2, False, 0)]
)
def test_a_backlog_counts_in_full_if_it_is_our_aircraft_in_the_air(system, landed, counted_s):
    coach = Coach(Settings(), 115_200)
    for second in range(10):
        stamps_ms = range(1000 * second, 1000 * (second + 1), 20)
        messages = [one for at_ms in stamps_ms for one in sample(at_ms, HOVER, [1500] * 7)]
        coach.step(frames_of(heartbeat(landed=landed), *messages, system=system), second + 1.0)
    assert coach.logbook.card.flown_s == pytest.approx(counted_s, rel=0.02)

import math

import numpy as np
import pytest

from flightctl.defaults import PILOTED_S
from flightctl.logs.card import ITEMS, Card
from flightctl.logs.read import read_flight
from flightctl.settings import Settings
from flightctl.state import CONTROLS, RATE_HZ, STEP_S, state_of
from hil.aircraft.card import card
from hil.aircraft.hangar import hangar_of
from hil.aircraft.noise import LIGHT_GUSTS, Weather
from hil.aircraft.pilot import Aim
from hil.aircraft.r50 import REFERENCE, Variant
from hil.bench.world import World

ANSWERS = 9, 10, 8, 11  # The column that each stick moves.


def flown(rows):
    card = Card()
    for row in rows:
        card.update(state_of(row), row[12:])
    return card


def begun(card):
    return {item.name for item in card.items if item.progress > 0.2} - {"flying time"}


def piloted(world, aims):
    card = Card()
    for aim in aims:
        world.step(b"", aim)
        card.update(world.aircraft.state, world.autopilot.sticks)
    return card


def strokes(axis, period_s, stick, answer):
    for step in range(20 * RATE_HZ):
        row, wave = [0.0] * 16, math.sin(math.tau * step * STEP_S / period_s)
        row[12 + axis], row[ANSWERS[axis]] = stick * wave, answer * wave
        yield row


def test_the_scripted_pilot_completes_the_card_with_the_smallest_strokes():
    world = World(hangar_of(Variant(control_power=2.0)), LIGHT_GUSTS, seed=0)
    aims = card(world.aircraft.state.position_ned_m, PILOTED_S, np.random.default_rng(0))
    assert piloted(world, aims).missing == []


@pytest.mark.parametrize("name", ["rate_long.tlog", "raw_long.tlog"])
def test_ardupilots_long_logs_complete_the_card(data, name):
    stretches = read_flight(data / "ardupilot-heli" / name, Settings()).stretches
    assert flown(row for stretch in stretches for row in stretch.rows.tolist()).missing == []


def test_a_hover_in_wind_earns_only_time():
    world = World(hangar_of(REFERENCE), Weather(5.0, 1.2), seed=0)
    hover = piloted(world, [Aim(world.aircraft.state.position_ned_m, 0.0)] * 60 * RATE_HZ)
    assert [item.flown_s for item in hover.items] == [0] * (len(ITEMS) - 1) + [60]


@pytest.mark.parametrize("axis", range(4))
@pytest.mark.parametrize(
    ("pace", "period_s"), [("slow", 6), ("slow", 3), ("fast", 1), ("fast", 0.33)]
)
def test_strokes_count_for_their_own_stick_and_pace(axis, pace, period_s):
    card = flown(strokes(axis, period_s, 0.08, 0.6 if axis == 2 else 0.45))
    name = f"{pace} {CONTROLS[axis]}"
    assert begun(card) == {name}
    assert name not in [item.name for item in card.missing]


@pytest.mark.parametrize(("stick", "answer"), [(0.0, 0.45), (0.5, 0.02)])
def test_gusts_alone_or_a_stick_that_does_nothing_do_not_count(stick, answer):
    assert begun(flown(strokes(0, 0.5, stick, answer))) == set()


@pytest.mark.parametrize(
    ("column", "speed", "name"),
    [
        *((7, 3, "forwards"), (7, -3, "backwards"), (6, -3, "right"), (6, 3, "left")),
        *((8, -1, "climb"), (8, 1, "descent"), (11, 0.7, "right turn"), (11, -0.7, "left turn")),
    ],
)
def test_travel_is_judged_from_the_nose(column, speed, name):
    row = [0.0] * 16
    row[5], row[column] = math.pi / 2, speed  # Heading east.
    assert begun(flown([row] * 2 * RATE_HZ)) == {name}


def test_the_step_across_a_gap_is_no_movement():
    card = Card()
    for level in 0.0, 0.4, -0.4:
        card.interrupt()
        for _ in range(5 * RATE_HZ):
            card.update(state_of([0.0] * 9 + [2 * level, 0.0, 0.0]), (level, 0.0, 0.0, 0.0))
    assert begun(card) == set()

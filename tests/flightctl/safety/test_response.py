"""The monitor's margins. The bench's scenarios hold the faults that it must find."""

import numpy as np
import pytest

from flightctl.control.controller import Controller, Law
from flightctl.paths.maneuver import choose, maneuver_of
from flightctl.paths.placement import Placement
from flightctl.safety.response import Expectation, Response
from hil.aircraft.noise import WINDY, winds_ned_mps
from hil.aircraft.r50 import R50, Variant
from tests.helpers import steered


def most_doubt(policy, variant, lost_every=0):
    aircraft, winds = R50(variant), winds_ned_mps(WINDY, np.random.default_rng(1))
    placement = Placement(maneuver_of(choose("triangle").plan), aircraft.state)
    controller = Controller(
        Law(policy), placement.track, placement.seen(aircraft.state), aircraft.trim
    )
    response = Response(Expectation(policy.dynamics), aircraft.state, aircraft.trim)
    sticks, most, since = aircraft.trim, 0, [aircraft.trim]
    for step in range(1, 750):
        state, in_force = aircraft.state, sticks
        if not lost_every or step % lost_every:
            sticks = steered(controller, placement.seen(state), response.nudge)
            response.update(state, since)
            most, since = max(most, *(one.doubt for one in response.evidence)), []
        since.append(in_force)
        if most > 1:
            break
        aircraft.step(in_force, next(winds))
    return most


@pytest.mark.parametrize(
    ("variant", "lost_every"),
    [(Variant(0.7, extra_delay_ms=40), 0), (Variant(1.3), 0), (Variant(), 7)],
)
def test_what_a_policy_is_qualified_for_is_no_mismatch(policy, variant, lost_every):
    assert most_doubt(policy, variant, lost_every) < 0.8


@pytest.mark.parametrize(
    "variant", [Variant(0.25), Variant(3.0), Variant(reversed=("collective",))]
)
def test_another_aircraft_is_one(policy, variant):
    assert most_doubt(policy, variant) > 1

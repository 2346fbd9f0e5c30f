import numpy as np
import pytest
from msgspec.structs import replace

from flightctl.control.controller import Controller, Law
from flightctl.control.guidance import Track
from flightctl.logs.read import read_flight
from flightctl.paths.maneuver import Maneuver
from flightctl.paths.plan import Plan
from flightctl.settings import Settings
from hil.aircraft.base import CALM
from hil.aircraft.hangar import hangar_of
from hil.aircraft.r50 import R50, Variant
from hil.bench.library import read_scenario
from hil.bench.runner import Bench, run
from hil.bench.scenario import Check, Scenario
from hil.identify.model import identify
from hil.search.train import train
from tests.helpers import steered


def test_one_policy_flies_every_manoeuvre_on_the_r50(policy):
    scenario = replace(read_scenario("reference"), seeds=2, hover_s=20)
    outcomes = list(run(Bench(policy=policy).cases("reference", scenario)))
    assert [one.failures for one in outcomes] == [[]] * 8
    assert all(0.03 < one.error_m <= 0.06 for one in outcomes[:4])


def test_another_aircraft_is_learned_once_from_its_own_log():
    """The variants, merged. `flightctl hil run` flies each, and `hil run ah1s` JSBSim's."""
    aircraft = Variant(2.0, 20, ("lateral", "collective"), opposite_rotor=True, stock_radio=True)
    figures = Scenario(aircraft=aircraft, maneuvers=("hover", "triangle"), hover_s=20, seeds=1)
    bench = Bench()
    cases = list(bench.cases("merged", figures))
    for name in "takeover", "estimator-reset", "sharp-gust":
        cases += bench.cases(name, replace(read_scenario(name), aircraft=aircraft))
    assert [one.failures for one in run(cases)] == [[]] * 5
    assert len({id(case.sorties[0].setup.policy.units) for case in cases}) == 1


def test_ardupilots_long_log_hovers_the_model_of_its_short_log(data):
    long, short = (
        identify([read_flight(data / "ardupilot-heli" / f"rate_{length}.tlog", Settings())]).model
        for length in ("long", "short")
    )
    scenario = Scenario(maneuvers=("hover",), seeds=2, check=(Check(max_error_m=0.10),))
    policy = train(long)
    assert policy.origin.calibration  # Which the bench's autopilot must report, to pass preflight.
    bench = Bench(hangar_of(short), policy)
    assert [one.failures for one in run(bench.cases("rate", scenario))] == [[]]


def ring_down_s(aircraft, policy, control):
    """After a knock on one stick in calm air, how long the rates take to stay under a tenth."""
    aircraft.state = aircraft.state._replace(position_ned_m=CALM)
    controller = Controller(
        Law(policy),
        Track(Maneuver(Plan()).rows, 0.0, 0.0, (1.0, 0.0)),
        aircraft.state,
        aircraft.trim,
    )
    sticks, motion = aircraft.trim, []
    for step in range(1500):
        knocked = [
            stick + 0.1 * (i == control and 1000 <= step < 1005) for i, stick in enumerate(sticks)
        ]
        sticks = steered(controller, aircraft.state)
        aircraft.step(knocked, CALM)
        motion.append(
            np.linalg.norm([*aircraft.state.rates_body_radps, aircraft.state.velocity_ned_mps[2]])
        )
    motion = np.array(motion[1000:])
    return np.flatnonzero(motion > 0.1 * motion.max())[-1] / 50


@pytest.mark.parametrize("control", range(4))
def test_no_loop_rings(policy, control):
    assert ring_down_s(R50(), policy, control) < 3.0  # The bare rotor's own swing takes 1.4 s.

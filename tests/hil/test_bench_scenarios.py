"""The supervisor's fault tests are the shipped scenarios."""

import functools
from pathlib import Path

import pytest
from msgspec.structs import replace

from flightctl.control.policy import read_policy
from flightctl.link.ardupilot import Overrides
from flightctl.logs.replay import replay
from flightctl.runtime.calls import Output
from flightctl.runtime.handback import Handback
from flightctl.runtime.setup import Setup
from flightctl.safety import monitors
from flightctl.safety.events import Event
from flightctl.safety.switch import Switch
from hil.bench.campaign import drawn
from hil.bench.library import SHIPPED, read_scenario, shipped, suite
from hil.bench.runner import Bench, run
from hil.bench.scenario import Runtime, Scenario
from hil.bench.sortie import fly_sortie
from tests.conftest import RELEASED

FAULTS = {name: one for name, one in suite().items() if one.tests_runtime}
BENCH = functools.cache(lambda logs: Bench(None, read_policy(RELEASED / "policy.json"), logs=logs))


@functools.cache
def flown(name, logs):
    return list(run(BENCH(logs).cases(name, replace(FAULTS[name], seeds=1))))


def failures(name, policy, **changes):
    (outcome,) = run(Bench(policy=policy).cases(name, replace(read_scenario(name), **changes)))
    return "; ".join(outcome.failures)


@pytest.mark.parametrize("name", FAULTS)
def test_the_scenario_passes_and_its_log_replays(name, folder):
    for outcome in flown(name, folder):
        assert (outcome.failures, outcome.skipped) == ([], None)
        replayed = replay(Path(outcome.flights[0]["log"]).read_bytes())
        assert replayed.identical, replayed.difference
        assert (replayed.calls > 100, replayed.unreached, replayed.whole_core) == (True, 0, True)


@pytest.mark.parametrize("event", [event.name.lower() for event in Event])
def test_every_event_is_raised_by_a_scenario_that_expects_it(event, folder):
    names = (name for name, one in FAULTS.items() if event in one.expect.cause + one.expect.told)
    assert any(event in flown(name, folder)[0].flights[0]["events"] for name in names)


def test_each_shipped_name_stands_once():
    assert len(shipped()) == len(list(SHIPPED.rglob("*.toml")))
    assert {"reference", "opposite-rotor", "windy-log"} < suite().keys()


def test_a_detuned_policy_turns_it_red(policy):
    one_check = {
        "maneuvers": ("triangle",),
        "seeds": 1,
        "check": read_scenario("reference").check[:1],
    }
    assert "over 0.06 m" in failures("reference", policy, runtime=Runtime(gain=0.35), **one_check)


def test_a_reversed_channel_turns_it_red(policy):
    mixer = {**policy.mixer, "lateral": tuple(-share for share in policy.mixer["lateral"])}
    assert "handed back" in failures("delay", replace(policy, mixer=mixer))


@pytest.mark.parametrize(
    ("monitor", "name"),
    [
        ("of_place", "fence"),
        ("of_motion", "speed"),
        ("of_stream", "growing-delay"),
        ("of_autopilot", "radio-lost"),
        ("of_timing", "stall"),
    ],
)
def test_a_disabled_monitor_turns_it_red(policy, monkeypatch, monitor, name):
    monkeypatch.setattr(monitors, monitor, lambda *_: [])
    assert failures(name, policy)


def test_engaging_without_a_fresh_move_breaks_a_rule(policy, monkeypatch):
    update = Switch.update

    def forgetful(switch, switch_us, standing):
        switch._seen_low = not any(event.blocks for event in standing)
        return update(switch, switch_us, standing)

    monkeypatch.setattr(Switch, "update", forgetful)
    assert "no fresh move" in failures("unplugged", policy)


def test_a_missing_release_breaks_a_rule(policy, monkeypatch):
    step = Handback.step
    monkeypatch.setattr(Handback, "step", lambda self, now_s, _: step(self, now_s, Output()))
    assert "sent no release" in failures("takeover", policy)


def test_driving_another_channel_breaks_a_rule(policy, monkeypatch):
    def meddling(_, pulses_us):
        return Overrides(1, [1, 2, 3, 4, 6]).of((*pulses_us, 1500))

    monkeypatch.setattr(type(Setup(policy).peer()), "command", meddling)
    assert "other channels" in failures("takeover", policy)


def test_a_seed_gives_the_same_bytes_and_a_campaign_the_same_flight(policy, tmp_path):
    scenarios = {name: FAULTS[name] for name in ("corruption", "jitter", "silence")}

    def log(seed):
        cases = Bench(None, policy, logs=tmp_path).cases(*drawn(scenarios, seed), seed)
        (outcome,) = run(cases)
        assert not outcome.failures
        return Path(outcome.flights[0]["log"]).read_bytes()

    assert log(3) == log(3) != log(4)
    draws = [drawn(scenarios, seed) for seed in range(40)]
    assert len({one.check[0].weather for _, one in draws}) > 30
    assert {"silence", "jitter+silence"} < {name for name, _ in draws}


def test_a_tour_goes_on_after_a_hand_back_and_counts_it(policy):
    (fault,) = FAULTS["velocity-jump"].at
    tour = Scenario(seconds=75, tour=("triangle",), at=(replace(fault, for_s=0.02),))
    (outcome,) = run(Bench(policy=policy).cases("tour", tour))
    assert outcome.failures == [
        "it engaged 2 times, not 1",
        "it handed back at 2.02 s for state_jumped",
    ]
    assert outcome.flights[0]["events"]["figure_done"] == 2


@pytest.mark.parametrize(("held_up", "blamed"), [([True, True], True), ([True, False], False)])
def test_the_bench_takes_the_blame_only_for_ticks_in_which_it_stalled(monkeypatch, held_up, blamed):
    facts = {"missed_ticks": 2, "misses": [{"bench_late": late} for late in held_up]}
    monkeypatch.setattr("hil.bench.flown.fly_sortie", lambda one: (fly_sortie(one)[0], facts))
    scenario = FAULTS["short-backlog"]
    scenario = replace(scenario, seeds=1, expect=replace(scenario.expect, max_missed_ticks=0))
    (outcome,) = run(BENCH(None).cases("strict", scenario))
    assert (outcome.failures, outcome.bench_at_fault) == (["it missed 2 ticks"], blamed)

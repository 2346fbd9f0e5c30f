"""The verdict on one flight, small enough to send back from another process."""

from typing import Any, NamedTuple

from flightctl.safety.events import Event
from hil.aircraft.learned import Learned
from hil.bench.expect import failures_of
from hil.bench.score import Score
from hil.bench.sortie import Sortie, fly_sortie
from hil.bench.trial import Trial


class Flown(NamedTuple):
    failures: list[str]
    score: Score | None
    bench_at_fault: bool
    facts: dict[str, object]


def fly_and_judge(sortie: Sortie) -> Flown:
    scenario, (trial, facts) = sortie.scenario, fly_sortie(sortie)
    failures = _failures(trial, sortie, facts)
    if failures and sortie.log and not (sortie.always_log or sortie.clock.real_time):
        return fly_and_judge(sortie._replace(always_log=True))
    score = None if scenario.seconds or failures else trial.result(scenario.size).score
    blamed = bool(failures) and _blames_bench(trial, sortie, facts)
    return Flown(failures, score, blamed, {**_facts_of(trial, sortie), **facts})


def _blames_bench(trial: Trial, sortie: Sortie, facts: dict[str, Any]) -> bool:
    """Too many missed ticks are its fault only if it was itself held up at the end of each."""
    allowed = sortie.scenario.expect.max_missed_ticks
    if allowed is None or facts.get("missed_ticks", 0) <= allowed:
        return trial.account.blames_bench
    held_up = sum(miss["bench_late"] for miss in facts["misses"])
    lateness = (handback.bench_late for handback in trial.account.handbacks)
    return facts["missed_ticks"] - held_up <= allowed and all(lateness)


def _failures(trial: Trial, sortie: Sortie, facts: dict[str, Any]) -> list[str]:
    scenario = sortie.scenario
    if not trial.over:
        return [f"`fly` ended: {facts['ended']}" if "ended" in facts else "no runtime was heard"]
    failures = failures_of(trial, scenario.expect, scenario.fault_s, facts.get("missed_ticks", 0))
    if scenario.tour and not trial.account.told[Event.FIGURE_DONE]:
        failures.append("it finished no figure")
    if scenario.last_change_s >= trial.high_s:
        failures.append(f"it was over before the change at {scenario.last_change_s:g} s")
    if failures and sortie.clock.port and scenario.needs_options:
        failures.append("check that `fly` was started with this scenario's runtime, path and size")
    return failures


def _facts_of(trial: Trial, sortie: Sortie) -> dict[str, object]:
    account, aircraft = trial.account, trial.world.aircraft
    facts: dict[str, object] = {
        "seed": sortie.seed,
        "events": {event.name.lower(): count for event, count in account.told.items()},
        "handbacks": [
            {"time_s": round(at_s, 2), "causes": [e.name.lower() for e in why], "bench_late": late}
            for at_s, why, late in account.handbacks
        ],
    }
    if account.releases_s:
        facts["release_s"] = round(account.releases_s[0] - sortie.scenario.fault_s, 2)
    if isinstance(aircraft, Learned) and aircraft.outside_s:
        facts["outside_data_s"] = {name: round(s, 2) for name, s in aircraft.outside_s.items()}
    return facts

"""What a scenario expects, judged from the far end of the line and by the truth."""

import difflib
import math
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from flightctl.safety.events import Event
from flightctl.state import STEP_S
from flightctl.tables import Table
from hil.bench.conditions import ModeName
from hil.bench.script import Time
from hil.bench.trial import Trial
from hil.bench.witness import Witness, named

Limit = Annotated[float, Meta(gt=0, le=10_000)]
Count = Annotated[int, Meta(ge=0, le=1000)]
ROUNDING_S = 1e-6


class Expect(Table, frozen=True):
    """By default the runtime engages once, and holds the aircraft until the script ends."""

    engagements: Count = 1  # By its overrides.
    cause: tuple[str, ...] = ()  # It hands back once, or refuses, for one of these events.
    may_hold: bool = False  # Or it does not.
    rules_only: bool = False  # Any engagements and hand-backs will do, if they keep the rules.
    told: tuple[str, ...] = ()  # Each of these events.
    never: tuple[str, ...] = ()  # None of these, from the move of the switch.
    says: tuple[str, ...] = ()  # Each is part of some status text.
    from_s: Time | None = None  # For the next two. None is the first change from time 0 on.
    release_within_s: Limit | None = None  # It sends the release.
    free_within_s: Limit | None = None  # No override is in force any more.
    mode: ModeName | None = None  # At the end of the script.
    mode_kept: bool = False  # It ends in the mode that the policy flies in.
    max_moved_m: Limit = math.inf
    max_speed_mps: Limit = math.inf
    max_turn_degps: Limit = math.inf
    turned_deg: tuple[float, float] = (-math.inf, math.inf)
    max_missed_ticks: Count | None = None  # In real time.
    may_crash: bool = False
    blames_bench: bool = False

    def __post_init__(self) -> None:
        for name in (*self.cause, *self.told, *self.never):
            if name.upper() not in Event.__members__:
                (near,) = difflib.get_close_matches(name.upper(), Event.__members__, 1, cutoff=0)
                raise ValueError(f"{name!r} is no event, and the nearest is {near.lower()!r}")


def failures_of(trial: Trial, expect: Expect, from_s: float, missed_ticks: int) -> list[str]:
    breaches = [f"{text} at {at_s:.2f} s" for text, at_s in trial.witness.breaches.items()]
    if trial.witness.commanding and not trial.world.diverged:
        breaches.append("it did not release when the switch dropped")
    if expect.max_missed_ticks is not None and missed_ticks > expect.max_missed_ticks:
        breaches.append(f"it missed {missed_ticks} ticks")
    if expect.rules_only:
        return breaches
    return [
        *breaches,
        *_of_authority(trial, expect),
        *_of_words(trial.account, expect),
        *_of_times(trial, expect, from_s),
        *_of_aircraft(trial, expect),
    ]


def _of_authority(trial: Trial, expect: Expect) -> Iterator[str]:
    account, wanted = trial.account, [Event[name.upper()] for name in expect.cause]
    if account.engagements != expect.engagements:
        yield f"it engaged {account.engagements} times, not {expect.engagements}{account.why_not}"
    for i, handback in enumerate(account.handbacks):
        if i or set(wanted).isdisjoint(handback.causes):
            yield f"it {handback}"
    if not account.handbacks:
        if not expect.engagements:
            if wanted and account.told.keys().isdisjoint(wanted):
                yield f"it did not refuse for {named(wanted)}"
        elif wanted and not expect.may_hold:
            yield f"it did not hand back for {named(wanted)}"
        elif account.engagements and not trial.held:
            yield "the runtime did not hold the aircraft throughout"
    if expect.blames_bench and not account.blames_bench:
        yield "the bench did not take the blame"


def _of_words(account: Witness, expect: Expect) -> Iterator[str]:
    for name in expect.told:
        if not account.told[Event[name.upper()]]:
            yield f"it never told {name}"
    for name in expect.never:
        if account.last_told_s.get(Event[name.upper()], -1.0) >= 0:
            yield f"it told {name}"
    texts = "\n".join(account.texts).lower()
    yield from (f"it never said {part!r}" for part in expect.says if part.lower() not in texts)


def _of_times(trial: Trial, expect: Expect, from_s: float) -> Iterator[str]:
    if not (releases_s := trial.account.releases_s):
        if expect.release_within_s and not expect.may_hold:
            yield "it sent no release"
    elif releases_s[0] < from_s:
        yield f"it released at {releases_s[0]:.2f} s, before the fault"
    elif (taken_s := releases_s[0] - from_s) > (expect.release_within_s or math.inf) + ROUNDING_S:
        yield f"the release took {taken_s:.2f} s, not {expect.release_within_s:g}"
    taken_s = trial.truth.overridden_s + STEP_S - from_s
    if taken_s > (expect.free_within_s or math.inf) + ROUNDING_S:
        yield f"the pilot had the sticks after {taken_s:.2f} s, not {expect.free_within_s:g}"


def _of_aircraft(trial: Trial, expect: Expect) -> Iterator[str]:
    truth = trial.truth
    mode = trial.world.aircraft.mode if expect.mode_kept else expect.mode
    if mode and truth.mode is not None and truth.mode.name != mode.upper():
        yield f"it ended in {truth.mode.name}, not {mode.upper()}"
    measured = (
        ("moved", truth.moved_m, expect.max_moved_m, "m"),
        ("flew at", truth.speed_mps, expect.max_speed_mps, "m/s"),
        ("turned at", math.degrees(truth.turn_radps), expect.max_turn_degps, "°/s"),
    )
    for verb, value, limit, unit in measured:
        if value > limit:
            yield f"it {verb} {value:.2f} {unit}, over {limit:g}"
    (least_deg, most_deg), turned_deg = expect.turned_deg, math.degrees(truth.turned_rad)
    if not least_deg <= turned_deg <= most_deg:
        yield f"it turned {turned_deg:.0f}° in all"
    if not expect.may_crash and (truth.crashed or trial.world.diverged):
        yield "the aircraft crashed"

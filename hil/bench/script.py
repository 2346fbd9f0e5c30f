"""What happens when. Time 0 is the pilot's move of the switch from low to high."""

import functools
import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from flightctl.state import RATE_HZ
from flightctl.tables import Table
from hil.bench.conditions import HEALTHY, Conditions

LONGEST_S = 1_000_000
Time = Annotated[float, Meta(ge=-600, le=LONGEST_S)]
Duration = Annotated[float, Meta(ge=0.02, le=LONGEST_S)]
Seconds = Annotated[float, Meta(ge=1, le=3600)]  # Of a flight that is kept whole.
Figure = Literal["triangle", "nose-in-circle", "rectangle"]
Name = Literal["hover", Figure]


class Change(Conditions, frozen=True):
    time_s: Time | None = None  # None is from the power-up.
    for_s: Duration | None = None  # None is for good.
    # These two happen once.
    choose: Name | None = None  # The operator picks the next manoeuvre.
    stall_bench_s: Annotated[float, Meta(ge=0, le=10)] = 0.0
    # Its table in the file, which alone tells `cut = false` from no word on `cut`. A file cannot
    # set this, because its keys are read in lower case.
    as_typed: dict[str, Any] = msgspec.field(default_factory=dict, name="AS_TYPED")

    def __post_init__(self) -> None:
        if self.time_s is None and (self.for_s or self.choose or self.stall_bench_s):
            raise ValueError("`for_s`, `choose` and `stall_bench_s` need a `time_s`")

    @property
    def steps(self) -> tuple[float, float]:
        """The first, and the one after the last."""
        first = -math.inf if self.time_s is None else round(self.time_s * RATE_HZ)
        return first, first + round(self.for_s * RATE_HZ) if self.for_s else math.inf


class Script(Table, frozen=True):
    at: Annotated[tuple[Change, ...], Meta(max_length=1000)] = ()
    seconds: Duration | None = None  # Until the switch drops. None is as the manoeuvre needs.
    wait_s: Duration = 30.0  # For the runtime to say that it is ready.
    tour: tuple[Figure, ...] = ()  # Round and round.

    @property
    def from_power_up(self) -> list[Change]:
        return [change for change in self.at if change.time_s is None]

    @property
    def last_change_s(self) -> float:
        return max((change.time_s or 0.0 for change in self.at), default=0.0)

    @property
    def choices(self) -> set[str]:
        """What the operator will pick."""
        return {*self.tour, *(change.choose for change in self.at if change.choose)}


class Timeline:
    def __init__(self, changes: Sequence[Change]) -> None:
        self._changes, self._begun = changes, list[Change]()
        self._edges = {edge for change in changes for edge in change.steps}
        self.first_step = int(min([0, *(self._edges - {-math.inf})]))
        self.held: dict[str, Conditions] = {}  # By a person at the bench.
        self.conditions = HEALTHY
        self.advance(-math.inf)

    def hold(self, key: str, conditions: Conditions | None) -> None:
        self.held.pop(key, None)
        if conditions:
            self.held[key] = conditions
        self._combine()

    def advance(self, step: float) -> list[Change]:
        """Bring the conditions up to date, and return the changes that begin."""
        if step not in self._edges:
            return []
        self._edges.remove(step)
        self._begun = [one for one in self._changes if one.steps[0] <= step < one.steps[1]]
        self._combine()
        return [one for one in self._changes if one.steps[0] == step]

    def _combine(self) -> None:
        """Where two set the same thing, the later one counts."""
        tables = [one.as_typed or msgspec.to_builtins(one) for one in self._begun]
        tables += map(msgspec.to_builtins, self.held.values())
        merged: dict[str, Any] = functools.reduce(_merged, tables, {})
        lasting = {key: merged[key] for key in merged.keys() & Conditions.__struct_fields__}
        self.conditions = msgspec.convert(lasting, Conditions, strict=False)


def _merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: _merged(earlier.get(key), value) for key, value in later.items()}

"""A scenario: an aircraft, its weather, what happens, and what is expected of the runtime."""

import math
from typing import Annotated, Literal

import msgspec
from msgspec.structs import force_setattr

from flightctl.control.qualification import Qualification
from flightctl.defaults import DEFAULT_BAUD
from flightctl.paths.maneuver import FIGURES
from flightctl.paths.plan import Plan, Speed
from flightctl.settings import Settings
from flightctl.tables import Table
from hil.aircraft.noise import LIGHT_GUSTS, Weather
from hil.aircraft.r50 import REFERENCE, Variant
from hil.bench.conditions import HEALTHY
from hil.bench.expect import Expect, Limit
from hil.bench.piloted import PilotedLog
from hil.bench.script import Name, Script, Seconds
from hil.bench.trial import HOVER_S

PROVED_DEG = 11.5  # What qualification allows a heading.


class Check(Table, frozen=True):
    """Each manoeuvre is flown in this weather, and is judged by its mean over the seeds."""

    weather: Weather = LIGHT_GUSTS
    max_error_m: Limit = 0.1
    max_heading_deg: Limit = 180.0
    max_duration_s: Limit = 50.0  # Of a figure, in its slowest flight.
    times_proved: Limit | None = None

    def for_other_aircraft(self, qualification: Qualification) -> "Check":
        """With `times_proved` the limits are the R-50's, and another is held to its own proof."""
        if not self.times_proved:
            return self
        errors_m = (proof.error_m for proof in qualification.proofs if not proof.failures)
        error_m = max(self.max_error_m, round(self.times_proved * max(errors_m, default=0.0), 3))
        return Check(self.weather, error_m, PROVED_DEG, math.inf)


class Runtime(Table, frozen=True):
    """The options of `fly`, and what is done to its policy."""

    estimator: Literal["autopilot", "own"] = "autopilot"
    cross_check: bool = False
    shadow: bool = False
    baud: Annotated[int, msgspec.Meta(ge=9600, le=20_000_000)] = DEFAULT_BAUD
    gain: Annotated[float, msgspec.Meta(ge=-100, le=100)] = 1.0  # Of every command.
    broken_policy: bool = False  # Its weights overflow.
    speed_mps: Speed | None = None
    settings: Settings = msgspec.field(default_factory=Settings)


class Scenario(Script, frozen=True):
    """With `seconds`, accuracy is not measured, and by default one hover is flown."""

    aircraft: Variant | Literal["ah1s"] = REFERENCE
    log: PilotedLog = PilotedLog()
    maneuvers: tuple[Literal[Name, "path"], ...] = ()
    path: Plan | None = None
    size: Annotated[float, msgspec.Meta(ge=0.1, le=20)] = 1.0
    hover_s: Seconds = HOVER_S
    seeds: Annotated[int, msgspec.Meta(ge=1, le=1000)] | None = None
    check: Annotated[tuple[Check, ...], msgspec.Meta(min_length=1)] = (Check(),)
    runtime: Runtime = msgspec.field(default_factory=Runtime)
    expect: Expect = Expect()

    def __post_init__(self) -> None:
        usual = ("path",) if self.path else ("hover",) if self.seconds else ("hover", *FIGURES)
        force_setattr(self, "maneuvers", self.maneuvers or usual)
        if "path" in self.maneuvers and not (self.path and self.path.leg):
            raise ValueError("the manoeuvre `path` needs a `path` with legs")
        if self.tour and not self.seconds:
            raise ValueError("a `tour` needs `seconds`")
        if self.seconds and self.last_change_s >= self.seconds:
            raise ValueError("a change comes after the last of the `seconds`")

    @property
    def seed_count(self) -> int:
        return self.seeds or (1 if self.seconds else 5)

    @property
    def fault_s(self) -> float:
        """What the expected times count from."""
        times_s = [one.time_s for one in self.at if one.time_s is not None and one.time_s >= 0]
        return min(times_s, default=0.0) if self.expect.from_s is None else self.expect.from_s

    @property
    def needs_lockstep(self) -> bool:
        return any(change.computer.is_simulated for change in self.at)

    @property
    def needs_computer(self) -> bool:
        return any(change.computer != HEALTHY.computer for change in self.at)

    @property
    def tests_runtime(self) -> bool:
        """Rather than the policy."""
        return bool(self.at or self.seconds or self.path) or self.runtime != Runtime()

    @property
    def needs_options(self) -> bool:
        """Whether `fly` must be started for it."""
        return self.runtime != Runtime() or self.path is not None or self.size != 1

    @property
    def fits_any_aircraft(self) -> bool:
        return self.aircraft == REFERENCE and self.log == PilotedLog()

"""The optional settings file. The defaults fit an ArduPilot helicopter."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from flightctl.errors import InputError
from flightctl.logs.columns import UNITS
from flightctl.navigation.settings import Navigation
from flightctl.tables import Table, read_toml

SystemId = Annotated[int, msgspec.Meta(ge=1, le=255)]
StickChannel = Annotated[int, msgspec.Meta(ge=1, le=8)]


class Channels(Table, frozen=True):
    lateral: StickChannel = 1
    longitudinal: StickChannel = 2
    collective: StickChannel = 3
    tail: StickChannel = 4
    switch: Annotated[int, msgspec.Meta(ge=1, le=16)] = 7

    def __post_init__(self) -> None:
        if len({*self.sticks, self.switch}) < 5:
            raise ValueError("the four sticks and the switch each need a channel of their own")

    @property
    def sticks(self) -> tuple[int, int, int, int]:
        return self.lateral, self.longitudinal, self.collective, self.tail


class Fence(Table, frozen=True):
    """Around the origin of the autopilot's local frame, which is where it first got a fix."""

    radius_m: Annotated[float, msgspec.Meta(gt=0, le=100_000)] = 300.0
    floor_m: Annotated[float, msgspec.Meta(ge=-10_000, le=10_000)] = 2.0
    ceiling_m: Annotated[float, msgspec.Meta(ge=-10_000, le=10_000)] = 120.0


class Limits(Table, frozen=True):
    """Beyond these the aircraft is handed back."""

    tilt_deg: Annotated[float, msgspec.Meta(ge=10, le=85)] = 50.0
    speed_mps: Annotated[float, msgspec.Meta(ge=1, le=100)] = 10.0
    error_m: Annotated[float, msgspec.Meta(ge=0.1, le=100)] = 4.0  # From the setpoint.
    heading_error_deg: Annotated[float, msgspec.Meta(ge=5, le=170)] = 60.0


class Column(Table, frozen=True):
    """Where a CSV log holds a quantity. `scale` and `offset` apply after the unit's conversion."""

    name: str = ""
    unit: str = ""
    scale: Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)] = 1.0
    offset: Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)] = 0.0


class Csv(Table, frozen=True):
    """What a CSV log does not say of itself."""

    mode: Literal["acro", "stabilize"] = "acro"
    autopilot: Literal["ardupilot", "px4"] = "ardupilot"
    columns: dict[str, Column] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        for key, column in self.columns.items():
            if key not in UNITS:
                raise ValueError(f"the column {key!r} is none of {', '.join(UNITS)}")
            if column.unit and column.unit not in UNITS[key]:
                units = ", ".join(UNITS[key])
                raise ValueError(f"the unit {column.unit!r} of {key} is none of {units}")
            if column.scale == 0:
                raise ValueError(f"the scale of {key} is 0")


class Settings(Table, frozen=True):
    channels: Channels = Channels()
    autopilot_system: SystemId = 1
    own_system: SystemId = 255
    fallback_modes: tuple[Literal["loiter", "poshold", "alt_hold", "stabilize"], ...] = (
        "loiter",
        "alt_hold",
        "stabilize",
    )
    fence: Fence = Fence()
    limits: Limits = Limits()
    navigation: Navigation = Navigation()
    csv: Csv = msgspec.field(default_factory=Csv)


def read_settings(path: Path | None) -> Settings:
    settings = read_toml(path, Settings, "settings") if path else Settings()
    # Not in Fence itself, since a log that was flown with such a fence must still open.
    if (fence := settings.fence).floor_m >= fence.ceiling_m:
        cause = f"its fence has floor_m = {fence.floor_m:g} and ceiling_m = {fence.ceiling_m:g}"
        raise InputError(path, cause, "Put the floor under the ceiling: both are heights")
    return settings

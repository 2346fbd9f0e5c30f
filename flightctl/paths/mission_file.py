"""QGroundControl's `.plan` and Mission Planner's `.waypoints`, as one list of MAVLink items."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.errors import InputError
from flightctl.files import read_bytes
from flightctl.paths.plan import Speed

HEADER = ["QGC", "WPL", "110"]
COLUMNS = 12
UNKNOWN = "unknown command"
SAVE_AGAIN = "Save the mission again from QGroundControl or Mission Planner"
Number = Annotated[float, msgspec.Meta(ge=-1e10, le=1e10)]
Param = Number | None  # None where the file leaves it open.
Identifier = Annotated[int, msgspec.Meta(ge=0, le=65535)]


class Item(msgspec.Struct, frozen=True, tag="SimpleItem"):
    number: Identifier = msgspec.field(name="doJumpId")
    frame: Identifier
    command: Identifier
    # Four that depend on the command, then latitude, longitude and altitude.
    params: tuple[Param, Param, Param, Param, Param, Param, Param]
    continues: bool = msgspec.field(name="autoContinue", default=True)

    @property
    def name(self) -> str:
        known = mavlink.enums["MAV_CMD"].get(self.command)
        return str(known.name).removeprefix("MAV_CMD_") if known else f"{UNKNOWN} {self.command}"

    def param(self, position: int) -> float:
        """Counted from 1, as MAVLink does."""
        return self.params[position - 1] or 0.0

    def __str__(self) -> str:
        return f"item {self.number} ({self.name})"


class Mission(NamedTuple):
    items: list[Item]
    home: Item | None  # A waypoint, with its altitude above the sea.
    speed_mps: float | None = None
    for_px4: bool = False
    notices: tuple[str, ...] = ()  # Of what the file holds besides its items.


def read_mission_file(path: Path) -> Mission:
    """The contents decide the format, whatever the suffix."""
    try:
        text = read_bytes(path, "mission file", limit_mib=16).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(path, "this is not UTF-8 text", SAVE_AGAIN) from None
    return _from_plan(path, text) if text.lstrip().startswith("{") else _from_rows(path, text)


class _Transects(msgspec.Struct, rename="pascal"):
    items: tuple[Item, ...] = ()


class _Pattern(msgspec.Struct, tag="ComplexItem"):
    kind: str = msgspec.field(name="complexItemType")
    transects: _Transects | None = msgspec.field(name="TransectStyleComplexItem", default=None)


class _Route(msgspec.Struct, rename="camel"):
    version: Literal[2]
    items: list[Item | _Pattern]
    planned_home_position: tuple[Param, Param, Param] | None = None
    hover_speed: Speed | None = None
    firmware_type: int = 0


class _PlanFile(msgspec.Struct, rename="camel"):
    file_type: Literal["Plan"]
    version: Literal[1]
    mission: _Route
    geo_fence: dict[str, object] = {}
    rally_points: dict[str, object] = {}


def _from_plan(path: Path, text: str) -> Mission:
    try:
        plan = msgspec.json.decode(text, type=_PlanFile)
    except (ValueError, RecursionError) as error:
        cause = f"this is not a valid QGroundControl plan ({error})"
        raise InputError(path, cause, SAVE_AGAIN) from None
    route, notices = plan.mission, []
    if any(plan.geo_fence.get(shape) for shape in ("circles", "polygons", "polygon")):
        notices.append("the plan's geofence is not used")
    if plan.rally_points.get("points"):
        notices.append("the plan's rally points are not used")
    place = route.planned_home_position
    return Mission(
        list(_unpacked(path, route.items)),
        place
        and Item(0, mavlink.MAV_FRAME_GLOBAL, mavlink.MAV_CMD_NAV_WAYPOINT, (0, 0, 0, 0, *place)),
        route.hover_speed,
        route.firmware_type == mavlink.MAV_AUTOPILOT_PX4,
        tuple(notices),
    )


def _unpacked(path: Path, entries: list[Item | _Pattern]) -> Iterator[Item]:
    for position, entry in enumerate(entries, 1):
        if isinstance(entry, Item):
            yield entry
        elif entry.transects and entry.transects.items:
            yield from entry.transects.items
        else:
            cause = f"entry {position} ({entry.kind!r}) is a pattern that stores no waypoints"
            raise InputError(path, cause, "Draw it as waypoints, a survey or a corridor scan")


def _from_rows(path: Path, text: str) -> Mission:
    lines = enumerate((line.partition("#")[0].split() for line in text.splitlines()), 1)
    rows = [(line, cells) for line, cells in lines if cells]
    if not rows or [cell.upper() for cell in rows[0][1]] != HEADER:
        cause = f"a mission is a JSON plan or starts with `{' '.join(HEADER)}`, and this is neither"
        raise InputError(path, cause, SAVE_AGAIN)
    items: list[Item] = []
    for line, cells in rows[1:]:
        try:
            items.append(_item_of(cells, items[-1].number if items else None))
        except ValueError as error:
            raise InputError(path, f"line {line} is damaged ({error})", SAVE_AGAIN) from None
    home = items.pop(0) if items and items[0].number == 0 else None
    if home and home.command != mavlink.MAV_CMD_NAV_WAYPOINT:
        raise InputError(path, f"{home} stands in the home position's row", SAVE_AGAIN)
    return Mission(items, home)


def _item_of(cells: list[str], previous: int | None) -> Item:
    if len(cells) != COLUMNS:
        raise ValueError(f"it needs {COLUMNS} values between tabs or spaces, and has {len(cells)}")
    row = "".join(cells)
    if "," in row and "." in row:
        raise ValueError("it mixes commas with decimal points")
    number, _, frame, command, *params, continues = (float(c.replace(",", ".")) for c in cells)
    if number not in ((0, 1) if previous is None else (previous + 1,)):
        raise ValueError(f"its number, {cells[0]}, is out of sequence")
    fields = {
        "doJumpId": number,
        "frame": frame,
        "command": command,
        "params": [None if math.isnan(param) else param for param in params],
        "autoContinue": bool(continues),
    }
    return msgspec.convert(fields, Item, strict=False)

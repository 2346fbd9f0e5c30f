"""A mission's items as legs. Each command means what it does to ArduCopter 4.6.2."""

import math
from collections.abc import Callable
from pathlib import Path

import msgspec

from flightctl.errors import InputError
from flightctl.maths import Vector
from flightctl.paths.mission_file import UNKNOWN, Item, Mission
from flightctl.paths.mission_map import Map
from flightctl.paths.plan import MOST_LEGS, Leg, Plan, Speed

SAME_PLACE_M = 0.01
CLIMB, DESCENT = 2, 3  # Kinds of speed. The two before them are airspeed and ground speed.
LAST_NAVIGATION_COMMAND = 95

JUMPS = ("DO_JUMP", "DO_JUMP_TAG")
LANDINGS = ("NAV_LAND", "NAV_VTOL_LAND", "NAV_RETURN_TO_LAUNCH", "DO_RALLY_LAND")
# These move the aircraft or its route, although their numbers are not of navigation commands.
STEERING = (
    "CONDITION_CHANGE_ALT", "DO_CHANGE_ALTITUDE", "DO_FLIGHTTERMINATION", "DO_GO_AROUND",
    "DO_PAUSE_CONTINUE", "DO_REPOSITION", "DO_SET_HOME", "DO_SET_MISSION_CURRENT", "DO_SET_MODE",
    "NAV_ATTITUDE_TIME", "NAV_SCRIPT_TIME", "NAV_SET_YAW_SPEED", "OVERRIDE_GOTO", "WAYPOINT_USER",
)  # fmt: skip


class Route:
    """Legs and notices, gathered one item at a time. Places are north, east and up."""

    def __init__(self, path: Path, mission: Mission) -> None:
        self.legs: list[Leg] = []
        self.notices: list[str] = []
        self._path, self._mission, self._map = path, mission, Map(path, mission)
        self._here_m = (0.0, 0.0, 0.0)
        self._limits = Plan(speed_mps=mission.speed_mps) if mission.speed_mps else Plan()
        self._speed_mps = self._limits.speed_mps
        self._vertical_mps = {CLIMB: math.inf, DESCENT: math.inf}

    @property
    def plan(self) -> Plan:
        return msgspec.structs.replace(self._limits, leg=tuple(self.legs), forward="north")

    def follow(self, item: Item) -> None:
        actions: dict[str, Callable[[Item], None]] = {
            **dict.fromkeys(("NAV_TAKEOFF", "NAV_VTOL_TAKEOFF"), self._take_off),
            **dict.fromkeys(("NAV_WAYPOINT", "NAV_SPLINE_WAYPOINT"), self._waypoint),
            **dict.fromkeys(("NAV_LOITER_UNLIM", "NAV_LOITER_TO_ALT"), self._visit),
            "NAV_LOITER_TIME": self._hold,
            "NAV_LOITER_TURNS": self._circle,
            "NAV_DELAY": self._delay,
            "CONDITION_YAW": self._turn,
            "DO_CHANGE_SPEED": self._change_speed,
        }
        if item.name not in (*JUMPS, "JUMP_TAG"):
            try:
                actions.get(item.name, self._pass_over)(item)
            except msgspec.ValidationError as error:
                cause = f"{item} is beyond what a path can hold ({error})"
                raise InputError(self._path, cause, "Correct it") from None
        if len(self.legs) > MOST_LEGS:
            cause = f"the mission runs to over {MOST_LEGS} legs, at {item}"
            raise InputError(self._path, cause, "Shorten it, or repeat less often")
        if not item.continues:
            self.notices.append(f"{item} has autocontinue off, but the path does not wait there")

    def _take_off(self, item: Item) -> None:
        # ArduPilot climbs straight up, wherever the item is drawn. PX4 goes there.
        over = item if self._mission.for_px4 else None
        if self._map.anchored:
            north, east, up = self._map.place_m(item, self._here_m)
            level = (north, east) if over else self._here_m[:2]
            self._line((*level, max(up, self._here_m[2])))
        elif height := self._map.anchor(over or self._mission.home, item):
            self.omit(item, f"the pilot takes off, and engages at its top, {height}")
        else:
            self.omit(item, "the pilot takes off, and engages at the first waypoint")

    def _visit(self, item: Item) -> None:
        self._line(self._map.place_m(item, self._here_m))

    def _hold(self, item: Item) -> None:
        self._visit(item)
        if item.param(1):
            self._add(pause_s=item.param(1))

    def _waypoint(self, item: Item) -> None:
        self._hold(item)
        if item.name == "NAV_SPLINE_WAYPOINT":
            self.notices.append(f"{item} is flown as a straight line, not as a curve")
        # Mission Planner writes 0 for no yaw. To PX4, 0 is north.
        if item.param(4) or (self._mission.for_px4 and item.params[3] is not None):
            self.notices.append(f"{item} is flown without its yaw, as ArduPilot flies it")

    def _circle(self, item: Item) -> None:
        radius_m = abs(item.param(3))
        if not radius_m:
            cause = f"{item} leaves its radius to a parameter of the autopilot"
            raise InputError(self._path, cause, "Give it a radius")
        north, east, up = self._map.place_m(item, self._here_m)

        def edge_m(bearing_rad: float) -> Vector:
            return (
                north + radius_m * math.cos(bearing_rad),
                east + radius_m * math.sin(bearing_rad),
                up,
            )

        outward = self._here_m[1] - east, self._here_m[0] - north
        entry_rad = math.atan2(*outward) if math.hypot(*outward) > SAME_PLACE_M else math.pi
        self._line(edge_m(entry_rad))
        if item.param(1) > 0:
            arc_deg = math.copysign(360 * item.param(1), item.param(3))
            self._add(around=(north, east), arc_deg=arc_deg, speed_mps=self._speed_mps)
            self._here_m = edge_m(entry_rad + math.radians(arc_deg))

    def _delay(self, item: Item) -> None:
        if item.param(1) > 0:
            self._add(pause_s=item.param(1))
        else:
            self.omit(item, "it waits for a time of day")

    def _turn(self, item: Item) -> None:
        angle_deg, rate_degps, direction, relative = map(item.param, (1, 2, 3, 4))
        if not relative:
            self.omit(item, "a path turns the nose by an angle, not to a compass heading")
        elif angle_deg:
            self._add(turn_deg=-angle_deg if direction < 0 else angle_deg)
            if 0 < rate_degps < self._limits.turn_degps:
                slower = {**msgspec.structs.asdict(self._limits), "turn_degps": rate_degps}
                self._limits = msgspec.convert(slower, Plan)

    def _change_speed(self, item: Item) -> None:
        kind, speed_mps = int(item.param(1)), item.param(2)
        if speed_mps <= 0 or not 0 <= kind <= DESCENT:
            self.omit(item, "it sets no speed")
        elif kind in self._vertical_mps:
            self._vertical_mps[kind] = msgspec.convert(speed_mps, Speed)
        else:
            self._speed_mps = msgspec.convert(speed_mps, Speed)

    def _pass_over(self, item: Item) -> None:
        navigates = item.command <= LAST_NAVIGATION_COMMAND and item.name != "NAV_ROI"
        if item.name in LANDINGS:
            self.omit(item, "the path ends before it in a hover, and the pilot lands")
        elif navigates or item.name.startswith((*STEERING, UNKNOWN)):
            cause = f"{item} cannot be flown, and the route may be another without it"
            raise InputError(self._path, cause, "Remove it, or draw it as waypoints")
        elif item.name.startswith("CONDITION"):
            self.omit(item, "it holds back only the commands after it, which here act at once")
        else:
            self.omit(item, "a path holds only places, speeds, pauses and turns")

    def _line(self, to_m: Vector) -> None:
        length_m, rise_m = math.dist(self._here_m, to_m), to_m[2] - self._here_m[2]
        if length_m > SAME_PLACE_M:
            vertical_mps = self._vertical_mps[CLIMB if rise_m > 0 else DESCENT]
            slope_mps = vertical_mps * length_m / abs(rise_m) if rise_m else math.inf
            self._add(to=to_m, speed_mps=min(self._speed_mps, slope_mps))
            self._here_m = to_m

    def _add(self, **fields: object) -> None:
        # Unlike the constructor, this checks the ranges.
        self.legs.append(msgspec.convert(fields, Leg))

    def omit(self, item: Item, reason: str) -> None:
        self.notices.append(f"{item} is not flown: {reason}")

"""A manoeuvre, ready to fly: found by name or in a file, timed, and measured."""

import functools
import math
import os
from pathlib import Path
from typing import NamedTuple

import msgspec

from flightctl.control.guidance import ACCELERATION, POSITION, TURN, VELOCITY
from flightctl.errors import InputError
from flightctl.paths.geometry import curves_of
from flightctl.paths.mission import read_mission
from flightctl.paths.plan import Leg, Plan
from flightctl.paths.timing import rows_of, runs_of
from flightctl.state import RATE_HZ, STEP_S
from flightctl.tables import read_toml

FIGURES = ("triangle", "nose-in-circle", "rectangle")
MOST_PLACES = 1000
LONGEST_S = 1800.0
MISSIONS = (".plan", ".waypoints", ".txt")


class Demands(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The most that a path asks of an aircraft."""

    speed_mps: float = 0.0
    climb_mps: float = 0.0
    acceleration_mps2: float = 0.0
    jerk_mps3: float = 0.0  # The change of acceleration within a second.
    turn_degps: float = 0.0

    def covers(self, other: "Demands") -> bool:
        pairs = zip(msgspec.structs.astuple(self), msgspec.structs.astuple(other), strict=True)
        return all(theirs <= 1.01 * ours + 1e-6 for ours, theirs in pairs)

    def __str__(self) -> str:
        words = "{:.1f} m/s, {:.1f} m/s up or down, {:.1f} m/s², {:.1f} m/s³ and {:.0f}°/s"
        return words.format(*msgspec.structs.astuple(self))


class Outline(NamedTuple):
    """Few enough places to check against the fence within one step."""

    places_m: list[tuple[float, float]]
    margin_m: float  # Every point of the path is this near to one of them.
    highest_m: float
    deepest_m: float


class Maneuver:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.rows = rows = rows_of(runs_of(plan))
        each = (
            (
                math.hypot(*row[VELOCITY]),
                abs(row[VELOCITY][2]),
                math.hypot(*row[ACCELERATION]),
                math.dist(row[ACCELERATION], earlier[ACCELERATION]),
                abs(math.degrees(row[TURN])),
            )
            for row, earlier in zip(rows, [rows[0]] * RATE_HZ + rows, strict=False)
        )
        self.demands = Demands(*map(max, zip(*each, strict=True)))
        stride = len(rows) // MOST_PLACES + 1
        places_m = [(x, y) for x, y, _ in (row[POSITION] for row in rows[::stride])]
        depths_m = [row[POSITION][2] for row in rows]
        margin_m = stride * STEP_S * self.demands.speed_mps
        self.outline = Outline(places_m, margin_m, -min(depths_m), max(depths_m))


@functools.lru_cache(maxsize=8)
def maneuver_of(plan: Plan) -> Maneuver:
    """Timed once, for the checks on the ground and then for the flight."""
    return Maneuver(plan)


class Chosen(NamedTuple):
    plan: Plan
    notices: list[str]  # What the pilot must know, such as items that will not be flown.


def choose(
    name: str, size: float = 1.0, speed_mps: float | None = None, own: Plan | None = None
) -> Chosen:
    """`hover`, one of the FIGURES, or a file, for whose contents `own` may stand."""
    plan, notices = (own, []) if own else _read(name)
    plan = plan.resized(size)
    if speed_mps:
        plan = at_speed(plan, speed_mps)
        # The limits in a user's own file are theirs, and stand.
        plan = _with_room_for_arcs(plan) if name.lower() in FIGURES else plan
    try:
        plan = msgspec.convert(msgspec.to_builtins(plan), Plan)
    except ValueError as error:
        cause = f"at that size and speed it is out of range ({error})"
        raise InputError(name, cause, "Change --size or --speed") from None
    if name.lower() != "hover":
        _require_flyable(name, plan)
    depths_m = (curve.at(curve.length_m).position_m[2] for curve in curves_of(plan))
    if depth_m := round(max([0.0, *depths_m]), 1):
        notices.append(f"the path goes {depth_m} m below its start: engage well above that")
    return Chosen(plan, notices)


def _require_flyable(name: str, plan: Plan) -> None:
    curves = list(curves_of(plan))
    if not any(curve.length_m for curve in curves):
        raise InputError(name, "this path goes nowhere", "Give it a leg that moves or turns")
    if any(curve.leg.around and not any(curve.at(0.0).bend) for curve in curves):
        raise InputError(name, "an arc starts at its own centre", "Fly out to its radius first")
    if (duration_s := sum(run.duration_s for run in runs_of(plan))) > LONGEST_S:
        cause = f"it takes {duration_s / 60:.0f} minutes, and the limit is {LONGEST_S / 60:.0f}"
        raise InputError(name, cause, "Shorten it, or fly it faster")


def at_speed(plan: Plan, speed_mps: float) -> Plan:
    """At this speed, but for the legs that the plan flies slower than its own."""

    def own_mps(leg: Leg) -> float | None:
        slower = leg.speed_mps and leg.speed_mps < min(plan.speed_mps, speed_mps)
        return leg.speed_mps if slower else None

    legs = tuple(msgspec.structs.replace(leg, speed_mps=own_mps(leg)) for leg in plan.leg)
    return msgspec.structs.replace(plan, leg=legs, speed_mps=speed_mps)


def _with_room_for_arcs(plan: Plan) -> Plan:
    arcs = [curve.at(0.0) for curve in curves_of(plan) if curve.leg.around]
    accelerations = (math.hypot(*arc.bend) * plan.speed_mps**2 for arc in arcs)
    turns_degps = (abs(math.degrees(arc.twist_radpm)) * plan.speed_mps for arc in arcs)
    return msgspec.structs.replace(
        plan,
        acceleration_mps2=max([plan.acceleration_mps2, *accelerations]),
        turn_degps=max([plan.turn_degps, *turns_degps]),
    )


def _read(name: str) -> tuple[Plan, list[str]]:
    path = Path(name)
    if name.lower() == "hover":
        return Plan(), []
    if name.lower() in FIGURES:
        path = Path(__file__).with_name("figures") / f"{name.lower()}.toml"
    elif not os.path.exists(name):
        raise InputError(name, "no such manoeuvre", f"Give hover, {', '.join(FIGURES)}, or a file")
    if path.suffix.lower() in MISSIONS:
        return read_mission(path)
    return read_toml(path, Plan, "path"), []

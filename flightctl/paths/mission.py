"""A ground station's mission as a path."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from flightctl.errors import InputError
from flightctl.paths.mission_file import Item, read_mission_file
from flightctl.paths.mission_route import JUMPS, LANDINGS, Route
from flightctl.paths.plan import MOST_LEGS, Plan

MOST_STEPS = 20 * MOST_LEGS


def read_mission(path: Path) -> tuple[Plan, list[str]]:
    """The path from the mission's first place in the air, and a notice of all that is not flown."""
    mission = read_mission_file(path)
    route = Route(path, mission)
    reached = list(_in_flying_order(path, mission.items))
    for item in reached:
        route.follow(item)
    if not route.legs:
        raise InputError(path, "the mission never leaves its first place", "Add waypoints to it")
    never_reached = set(mission.items).difference(reached)
    for item in mission.items:
        if item in never_reached:
            route.omit(item, "it is never reached")
    return route.plan, list(dict.fromkeys([*route.notices, *mission.notices]))


def _in_flying_order(path: Path, items: list[Item]) -> Iterator[Item]:
    """With jumps unrolled, up to the item at which the mission ends."""
    index, jumps_made = 0, Counter[int]()
    for _ in range(MOST_STEPS):
        if index == len(items):
            return
        yield (item := items[index])
        if item.name in (*LANDINGS, "NAV_LOITER_UNLIM"):
            return
        if item.name in JUMPS and item.param(2) < 0:
            raise InputError(path, f"{item} repeats for ever", "Give it a number of repeats")
        # A jump's count is never reset, even by an outer loop.
        if item.name in JUMPS and jumps_made[index] < int(item.param(2)):
            jumps_made[index] += 1
            index = _target_of(path, item, items)
        else:
            index += 1
    cause = f"the mission runs to over {MOST_STEPS} items, at {item}"
    raise InputError(path, cause, "Shorten it, or repeat less often")


def _target_of(path: Path, jump: Item, items: list[Item]) -> int:
    for index, item in enumerate(items):
        tag = item.param(1) if item.name == "JUMP_TAG" else None
        if jump.param(1) == (item.number if jump.name == "DO_JUMP" else tag):
            return index
    cause = f"{jump} jumps to {jump.param(1):g}, which the mission does not have"
    raise InputError(path, cause, "Correct the jump")

"""Where a mission's items lie: north, east and up from its first place in the air."""

import math
from pathlib import Path
from typing import NamedTuple

from flightctl.errors import InputError
from flightctl.maths import Vector
from flightctl.paths.geodesy import Site, offset_ned_m
from flightctl.paths.mission_file import Item, Mission

FARTHEST_M = 10_000.0
# MAV_FRAME's numbers. Each has a twin for coordinates that are sent as integers.
ABOVE_SEA, ABOVE_HOME, ABOVE_TERRAIN = (0, 5), (3, 6), (10, 11)


class _Height(NamedTuple):
    metres: float
    above_sea: bool


class Map:
    def __init__(self, path: Path, mission: Mission) -> None:
        self._path, self._for_px4 = path, mission.for_px4
        # Ground stations write 0 where they do not know the ground's altitude.
        home = mission.home
        self._home_above_sea_m = home.param(7) if home and home.frame in ABOVE_SEA else 0.0
        self._origin: tuple[Site, _Height] | None = None

    @property
    def anchored(self) -> bool:
        return self._origin is not None

    def anchor(self, over: Item | None, level_with: Item) -> str | None:
        """Start the path here and say how high that is, unless the items leave the place open."""
        site, height = over and self._site(over), self._height(level_with)
        if not (site and height):
            return None
        self._origin = site, height
        if height.above_sea and not self._home_above_sea_m:
            return f"{height.metres:g} m above the sea"
        up_m = self._rise_m(level_with, _Height(0.0, above_sea=False), height)
        return f"{abs(up_m):.1f} m {'below' if up_m < 0 else 'above'} home"

    def place_m(self, item: Item, before_m: Vector) -> Vector:
        """What the item leaves open stays as it was before. The first place anchors the map."""
        if not self._origin:
            self.anchor(item, item)
        if not self._origin:
            cause = f"{item} is the first place in the air, and lacks a position or a height"
            raise InputError(self._path, cause, "Give it both")
        (origin, level), site, height = self._origin, self._site(item), self._height(item)
        north, east, up = before_m
        if site:
            north, east, _ = offset_m = offset_ned_m(origin, site)
            if (distance_m := math.hypot(*offset_m)) > FARTHEST_M:
                cause = f"{item} lies {distance_m / 1000:.1f} km from the start"
                raise InputError(self._path, cause, f"Keep within {FARTHEST_M / 1000:g} km")
        if height:
            up = self._rise_m(item, level, height)
        return north, east, up

    def _site(self, item: Item) -> Site | None:
        latitude_deg, longitude_deg = item.params[4:6]
        if not (latitude_deg or longitude_deg):
            return None
        if (
            latitude_deg is None
            or longitude_deg is None
            or abs(latitude_deg) > 90
            or abs(longitude_deg) > 180
        ):
            cause = f"{item} has the latitude {latitude_deg} and the longitude {longitude_deg}"
            raise InputError(self._path, cause, "Give both in degrees")
        return Site(latitude_deg, longitude_deg)

    def _height(self, item: Item) -> _Height | None:
        if item.frame not in (*ABOVE_SEA, *ABOVE_HOME):
            what = "follows the terrain" if item.frame in ABOVE_TERRAIN else "is not on the map"
            cause = f"{item} is in frame {item.frame}, which {what}"
            raise InputError(self._path, cause, "Give its altitude relative to home")
        metres = item.params[6]
        # To ArduPilot, an altitude of 0 means the present one.
        if metres is None or (metres == 0 and not self._for_px4):
            return None
        return _Height(metres, item.frame in ABOVE_SEA)

    def _rise_m(self, item: Item, start: _Height, end: _Height) -> float:
        if start.above_sea != end.above_sea and not self._home_above_sea_m:
            cause = f"{item} mixes altitudes above the sea and above home, and home has no altitude"
            raise InputError(self._path, cause, "Give every altitude relative to home")
        return (
            end.metres - start.metres + (start.above_sea - end.above_sea) * self._home_above_sea_m
        )

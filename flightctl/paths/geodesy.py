"""Latitude and longitude as metres on WGS-84. pymap3d would load NumPy on the aircraft."""

import math
from typing import NamedTuple

from flightctl.maths import Vector, subtract

EQUATOR_RADIUS_M = 6_378_137.0
FLATTENING = 1 / 298.257223563
ECCENTRICITY_SQUARED = FLATTENING * (2 - FLATTENING)


class Site(NamedTuple):
    latitude_deg: float
    longitude_deg: float


def offset_ned_m(origin: Site, site: Site) -> Vector:
    """In the plane that touches the ellipsoid at `origin`."""
    x, y, z = subtract(_earth_centred_m(site), _earth_centred_m(origin))
    latitude, longitude = map(math.radians, origin)
    outward = x * math.cos(longitude) + y * math.sin(longitude)
    return (
        z * math.cos(latitude) - outward * math.sin(latitude),
        y * math.cos(longitude) - x * math.sin(longitude),
        -z * math.sin(latitude) - outward * math.cos(latitude),
    )


def _earth_centred_m(site: Site) -> Vector:
    latitude, longitude = map(math.radians, site)
    radius_m = EQUATOR_RADIUS_M / math.sqrt(1 - ECCENTRICITY_SQUARED * math.sin(latitude) ** 2)
    return (
        radius_m * math.cos(latitude) * math.cos(longitude),
        radius_m * math.cos(latitude) * math.sin(longitude),
        radius_m * (1 - ECCENTRICITY_SQUARED) * math.sin(latitude),
    )

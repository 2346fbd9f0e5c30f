"""The local frame, whose origin is the first fix, and the magnetic field in it."""

import math

from pymavlink.mavextra import get_mag_field_ef

from flightctl.maths import Vector
from flightctl.navigation.readings import Fix
from flightctl.paths.geodesy import Site, offset_ned_m


def position_ned_m(origin: Fix, fix: Fix) -> Vector:
    north, east, _ = offset_ned_m(origin.site, fix.site)
    return north, east, origin.altitude_m - fix.altitude_m


def field_ned(site: Site, declination_deg: float | None = None) -> Vector:
    """Its direction, from pymavlink's world table."""
    longitude_deg = (site.longitude_deg + 180) % 360 - 180
    tabled_deg, dip_deg, _ = get_mag_field_ef(site.latitude_deg, longitude_deg)
    bearing = math.radians(tabled_deg if declination_deg is None else declination_deg)
    dip = math.radians(dip_deg)
    return math.cos(dip) * math.cos(bearing), math.cos(dip) * math.sin(bearing), math.sin(dip)


def direction_of(field: Vector | None) -> Vector | None:
    """Senders disagree on the unit, and send zeros for a compass that they lack."""
    if field and 1e-9 < (strength := math.hypot(*field)) < 1e12:
        return field[0] / strength, field[1] / strength, field[2] / strength
    return None

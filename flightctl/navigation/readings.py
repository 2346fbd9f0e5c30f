"""What the sensors say, in SI units and on one clock, whichever link or log it came from."""

import math
from typing import NamedTuple

from flightctl.maths import Vector
from flightctl.paths.geodesy import Site

FIX_3D, DIFFERENTIAL, RTK_FLOAT, RTK_FIXED = 3, 4, 5, 6  # MAVLink, ArduPilot and PX4 agree.
# Past any sensor's range, a number is damage.
LARGEST_RADPS, LARGEST_MPS2, LARGEST_MPS, HIGHEST_M = 70.0, 320.0, 600.0, 50_000.0


class Sample(NamedTuple):
    """One of the IMU's, with whatever the compass and the barometer have said since the last."""

    time_s: float
    rates_body_radps: Vector
    force_body_mps2: Vector
    field_body: Vector | None = None  # In any unit.
    height_m: float | None = None  # From any datum.

    @property
    def sound(self) -> bool:
        return (
            math.hypot(*self.rates_body_radps) < LARGEST_RADPS
            and 0 < math.hypot(*self.force_body_mps2) < LARGEST_MPS2
        )


class Fix(NamedTuple):
    time_s: float  # When the autopilot got it.
    kind: int
    site: Site
    altitude_m: float
    velocity_ned_mps: tuple[float, ...]  # As many of the three as it has.
    accuracy: Vector  # Horizontal (m), vertical (m) and of speed (m/s); 0 where it states none.

    @property
    def sound(self) -> bool:
        latitude_deg, longitude_deg = self.site
        return (
            self.kind >= FIX_3D
            and abs(latitude_deg) < 90
            and abs(longitude_deg) <= 180
            and any(self.site)
            and abs(self.altitude_m) < HIGHEST_M
            and math.hypot(*self.velocity_ned_mps) < LARGEST_MPS
        )


def height_of(pressure_pa: float) -> float | None:
    """In the standard atmosphere."""
    return 44_330.8 * (1 - math.pow(pressure_pa / 101_325, 0.190263)) if pressure_pa > 0 else None


def velocity_of(speed_mps: float, course_deg: float) -> tuple[float, ...]:
    """North and east, or nothing if the course is not one."""
    if not abs(course_deg) <= 360:
        return ()
    course_rad = math.radians(course_deg)
    return speed_mps * math.cos(course_rad), speed_mps * math.sin(course_rad)

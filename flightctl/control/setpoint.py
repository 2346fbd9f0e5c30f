"""Where the aircraft should be, and how it should be moving."""

from typing import NamedTuple

from flightctl.maths import Rotation, Vector, sqrt

Heading = tuple[float, float]  # Cosine and sine, which never wrap.


class Setpoint(NamedTuple):
    position_ned_m: Vector
    velocity_ned_mps: Vector
    acceleration_ned_mps2: Vector
    coming_acceleration_ned_mps2: Vector  # A moment ahead, because tilting takes time.
    heading: Heading
    turn_radps: float
    coming_turn_radps: float


def heading_of(rotation: Rotation) -> Heading:
    north, east = rotation[0][0], rotation[1][0]
    unit = 1.0 / sqrt(north * north + east * east + 1e-12)
    return north * unit, east * unit


def heading_error_rad(wanted: Heading, actual: Heading) -> float:
    """Twice the sine of half the turn still to make: the angle while small, and the short way."""
    cosine = wanted[0] * actual[0] + wanted[1] * actual[1]
    sine = wanted[1] * actual[0] - wanted[0] * actual[1]
    # A sum of squares under the root, since a heading may be a little longer than 1.
    return 2.0 * sine / sqrt((1.0 + cosine) * (1.0 + cosine) + sine * sine + 1e-12)


def turned(heading: Heading, by: Heading) -> Heading:
    return heading[0] * by[0] - heading[1] * by[1], heading[1] * by[0] + heading[0] * by[1]


def to_level(heading: Heading, world: Vector) -> Vector:
    """Into body axes that are kept level: forward, right and down."""
    cosine, sine = heading
    return cosine * world[0] + sine * world[1], cosine * world[1] - sine * world[0], world[2]

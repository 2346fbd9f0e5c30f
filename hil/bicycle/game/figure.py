"""The bicycle and its rider as rods, in metres right of, ahead of and above the back tyre."""

from itertools import pairwise
from math import cos, sin

import numpy as np

from flightctl.arrays import Array
from flightctl.maths import rotation_of
from flightctl.state import attitude_of
from hil.bicycle.randlov import RADIUS_M, WHEELBASE_M, Bike

TYRE, STEEL, FRAME, JERSEY, SLEEVE = "#23272e", "#dfe4ea", "#e4572e", "#1976c9", "#1562a8"
SHORTS, SKIN, HELMET = "#2d3748", "#eab690", "#ffd23f"
SHIFT_SHOWN = 5  # Two centimetres would not be seen.
AHEAD, UP = np.eye(3)[1:]

Rod = tuple[Array, Array, float, str]  # Two ends, a radius and a colour.


def rods(bike: Bike, shift_m: float, ridden_m: float) -> list[Rod]:
    """In the world's axes."""
    parts: list[Rod] = []

    def chain(colour: str, radius_m: float, *points: Array) -> None:
        parts.extend((one, other, radius_m, colour) for one, other in pairwise(points))

    def at(ahead_m: float, up_m: float, right_m: float = 0.0) -> Array:
        return np.array([right_m, ahead_m, up_m])

    steered, spin = _turned(bike.steer_rad), -ridden_m / RADIUS_M
    back, front, head = at(0, RADIUS_M), at(WHEELBASE_M, RADIUS_M), at(0.95, 0.86)
    for hub, forwards in (back, AHEAD), (front, steered @ AHEAD):
        angles = spin + np.linspace(0, 2 * np.pi, 25)[:, None]
        rim = hub + (RADIUS_M - 0.02) * (np.cos(angles) * forwards + np.sin(angles) * UP)
        chain(TYRE, 0.024, *rim)
        for spoke in rim[:24:3]:
            chain(STEEL, 0.004, hub, spoke)
    crank, seat, stem = at(0.44, 0.29), at(0.27, 0.84), at(0.92, 1.02)
    chain(FRAME, 0.019, seat, back, crank, seat, head, crank)
    chain(FRAME, 0.019, front, head)
    chain(STEEL, 0.015, head, stem)

    aside_m = -SHIFT_SHOWN * shift_m
    hips, neck = at(0.24, 1.0, 0.3 * aside_m), at(0.55, 1.4, aside_m)
    chain(JERSEY, 0.135, hips + at(0.05, 0.08), neck - at(0.04, 0.04))
    chain(SKIN, 0.088, *[neck + at(0.1, 0.14)] * 2)
    chain(HELMET, 0.1, neck + at(0.05, 0.2), neck + at(0.12, 0.21))
    for side in -1, 1:
        hand, shoulder = stem + steered @ at(0, 0, 0.28 * side), neck + at(0, 0, 0.16 * side)
        elbow = (hand + shoulder) / 2 + at(-0.04, -0.04, 0.06 * side)
        pedal = crank + side * at(0.16 * cos(spin / 2), 0.16 * sin(spin / 2), 0.13)
        hip = hips + at(0, 0, 0.08 * side)
        knee = (hip + pedal) / 2 + at(0.08 + 0.45 * pedal[2], 0.08, 0.03 * side)
        chain(STEEL, 0.014, stem, hand)
        chain(SLEEVE, 0.05, shoulder, elbow)
        chain(SKIN, 0.037, elbow, hand)
        chain(SHORTS, 0.075, hip, knee)
        chain(SKIN, 0.047, knee, pedal + at(0, 0.08))
        chain("white", 0.04, pedal + at(-0.04, 0.03), pedal + at(0.1, 0.02))

    posed = _turned(bike.heading_rad, bike.tilt_rad)
    origin = np.array([bike.back_x_m, bike.back_y_m, 0.0])
    return [(origin + posed @ a, origin + posed @ b, radius, ink) for a, b, radius, ink in parts]


def _turned(left_rad: float, tilt_rad: float = 0.0) -> Array:
    return np.array(rotation_of(attitude_of(0.0, -tilt_rad, left_rad)))

"""The chase view, painted from back to front. It needs no graphics card."""

from itertools import product
from math import copysign, cos, exp, sin

import numpy as np
import pygame
from pygame import Color, Surface, Vector2, draw

from flightctl.arrays import Array
from flightctl.state import wrap_rad
from hil.bicycle.game.figure import FRAME, rods
from hil.bicycle.game.play import Play
from hil.bicycle.riders import STEP
from hil.bicycle.tasks import BALANCE, FELL

WIDTH, HEIGHT = 1100, 680
FINE = 2  # The scene is painted this much larger and then shrunk, which smooths its edges.
ACROSS, HORIZON, FOCAL = FINE * WIDTH, FINE * 250, FINE * 720
BEHIND_M, ABOVE_M, QUARTER_RAD, NEAR_M = 3.9, 1.55, 0.22, 0.5
SQUARE_M, SQUARES, TRACK_STEPS = 4.0, 14, 400
SKY, HAZE, FAR = "#4a97e0", "#e6f2f5", "#aed3a4"
GRASS, MOWN, SHADE = "#6fb257", "#7bbd61", "#4d8842"
RIDGES = ("#a9c6e0", 130, (5, 13, 31)), ("#8fbba4", 50, (7, 16, 37))  # Colour, height and waves.
CLOUDS = [(2.4 * n, 200 + n * 67 % 130, 20 + n * 7 % 18) for n in range(13)]  # Way, height, size.
PUFFS = (-1.7, 0.6, 0.6), (-0.8, 0.95, 0.95), (0.3, 1.2, 1.2), (1.4, 0.75, 0.75), (2.1, 0.45, 0.45)
SUNLIGHT = np.array([0.55, 0.25, -1.0])
CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


class Scene:
    def __init__(self, screen: Surface) -> None:
        self._screen, self._yaw_rad = screen, QUARTER_RAD
        self._canvas = Surface((ACROSS, FINE * HEIGHT))
        self._sky = _fading(Color(SKY), Color(HAZE), HORIZON).convert()
        self._haze = _fading(Color(f"{FAR}ff"), Color(f"{FAR}00"), FINE * 55)

    def paint(self, play: Play, wall_s: float) -> None:
        bike = play.now.bike
        lag_rad = wrap_rad(bike.heading_rad + QUARTER_RAD - self._yaw_rad)
        eased = 1 - exp(-3 * wall_s * max(play.pace, 1))
        self._yaw_rad = yaw = wrap_rad(self._yaw_rad + eased * lag_rad)
        self._axes = np.array([[cos(yaw), sin(yaw), 0], [0, 0, -1], [-sin(yaw), cos(yaw), 0]])
        middle = (bike.back_x_m + bike.front_x_m) / 2, (bike.back_y_m + bike.front_y_m) / 2
        self._eye = np.array([*middle, ABOVE_M]) - BEHIND_M * self._axes[2]

        self._land()
        recent = np.array(play.track[-TRACK_STEPS:], STEP)
        for tyre in "front", "back":
            self._trail(np.column_stack([recent[f"{tyre}_x_m"], recent[f"{tyre}_y_m"]]))
        if play.rules.task != BALANCE:
            self._goal(np.array(play.rules.goal_m), play.rules.radius_m)
        if play.now.ending == FELL:  # The model stops at its limit, and the picture falls on.
            tilt_rad = min(abs(bike.tilt_rad) + play.over_s + 3 * play.over_s**2, 1.42)
            bike = bike._replace(tilt_rad=copysign(tilt_rad, bike.tilt_rad))
        parts = rods(bike, play.shift_m, play.seconds * play.rules.speed_mps)
        ends = np.array([part[:2] for part in parts])
        shadows, seen = self._seen(ends + ends[..., 2:] * SUNLIGHT), self._seen(ends)
        for shadow, part in zip(shadows, parts, strict=True):
            self._rod(shadow, 0.6 * part[2], SHADE)
        for index in np.argsort(-seen[..., 2].sum(axis=1)):
            self._rod(seen[index], *parts[index][2:])
        pygame.transform.smoothscale(self._canvas, (WIDTH, HEIGHT), self._screen)

    def _land(self) -> None:
        self._canvas.fill(GRASS)
        here = np.floor(self._eye[:2] / SQUARE_M)
        squares = here + list(product(range(-SQUARES, SQUARES + 1), repeat=2))
        corners = self._seen(SQUARE_M * (squares[squares.sum(axis=1) % 2 == 0, None] + CORNERS))
        for square in corners[(corners[..., 2] > np.abs(corners[..., 0])).any(axis=1)]:
            self._patch(square, MOWN)
        self._canvas.blits([(self._sky, (0, 0)), (self._haze, (0, HORIZON))])
        for bearing, up, size in CLOUDS:
            if (ahead := cos(bearing + self._yaw_rad)) > 0.5:
                x = ACROSS / 2 + FOCAL * sin(bearing + self._yaw_rad) / ahead
                for along, high, wide in PUFFS:
                    centre = x + size * along, HORIZON - up - size * high
                    draw.circle(self._canvas, "#f7fbff", centre, size * wide)
        columns = np.linspace(0, ACROSS, 150)
        bearings = np.arctan((columns - ACROSS / 2) / FOCAL) - self._yaw_rad
        for colour, height, waves in RIDGES:
            swell = sum(np.sin(wave * bearings + wave) / wave for wave in waves) * waves[0]
            ridge = np.column_stack([columns, HORIZON - height * (0.75 + 0.4 * swell)]).tolist()
            draw.polygon(self._canvas, colour, [*ridge, (ACROSS, HORIZON), (0, HORIZON)])

    def _trail(self, points_m: Array) -> None:
        seen = self._seen(points_m)
        if (ahead := seen[:, 2] > NEAR_M).sum() > 1:
            draw.lines(self._canvas, SHADE, False, _pixels(seen[ahead]).tolist(), 3 * FINE)

    def _goal(self, goal_m: Array, radius_m: float) -> None:
        angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
        circle = radius_m * np.column_stack([np.cos(angles), np.sin(angles)])
        for share, colour in (1.0, "white"), (0.94, "#f6c744"), (0.3, "white"):
            self._patch(self._seen(goal_m + share * circle), colour)
        foot = self._seen(goal_m)
        if foot[2] > 1:
            size = max(1.0, foot[2] / 90)  # It stays in sight from a kilometre away.
            flag = foot + size * np.array([[0, 0, 0], [0, -6, 0], [2.2, -5.3, 0], [0, -4.6, 0]])
            self._patch(flag[1:], FRAME)
            self._rod(flag[:2], 0.07 * size, "white")

    def _seen(self, points_m: Array) -> Array:
        """Right, down and ahead of the eye. A point with no height is on the ground."""
        size = points_m.shape[-1]
        seen: Array = points_m @ self._axes[:, :size].T - self._axes @ self._eye
        return seen

    def _patch(self, seen: Array, colour: str) -> None:
        if seen[:, 2].min() < NEAR_M:  # Cut off what is behind the eye.
            kept = []
            for one, other in zip(np.roll(seen, 1, axis=0), seen, strict=True):
                if (one[2] < NEAR_M) != (other[2] < NEAR_M):
                    kept.append(one + (other - one) * (NEAR_M - one[2]) / (other[2] - one[2]))
                if other[2] >= NEAR_M:
                    kept.append(other)
            seen = np.array(kept)
        if len(seen) > 2:
            draw.polygon(self._canvas, colour, _pixels(seen).tolist())

    def _rod(self, seen: Array, radius_m: float, colour: str) -> None:
        one, other = map(Vector2, _pixels(seen).tolist())
        radius = FOCAL * radius_m / max(seen[0, 2], NEAR_M)
        across = Vector2(0, radius).rotate(Vector2(1, 0).angle_to(other - one))
        outline = [one + across, other + across, other - across, one - across]
        draw.polygon(self._canvas, colour, outline)
        for end in one, other:
            draw.circle(self._canvas, colour, end, radius)


def _pixels(seen: Array) -> Array:
    pixels: Array = FOCAL * seen[:, :2] / np.maximum(seen[:, 2:], NEAR_M) + (ACROSS / 2, HORIZON)
    return pixels


def _fading(top: Color, bottom: Color, height: int) -> Surface:
    surface = Surface((ACROSS, height), pygame.SRCALPHA)
    for row in range(height):
        surface.fill(top.lerp(bottom, row / height), (0, row, ACROSS, 1))
    return surface

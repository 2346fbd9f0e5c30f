"""The chase view, painted from back to front. It needs no graphics card."""

from itertools import product
from math import copysign, cos, exp, sin

import numpy as np
import pygame
from pygame import Color, Surface, Vector2, draw

from flightctl.arrays import Array
from hil.bicycle.game.figure import FRAME, rods
from hil.bicycle.game.play import Play
from hil.bicycle.tasks import BALANCE, FELL
from hil.bicycle.whipple import wrapped

WIDTH, HEIGHT, HORIZON, FOCAL = 1100, 680, 215, 900.0
BEHIND_M, ABOVE_M, QUARTER_RAD, NEAR_M = 4.0, 1.7, 0.3, 0.5
SQUARE_M, SQUARES, TRACK_STEPS = 4.0, 14, 400
SKY, HAZE, GRASS, MOWN, SHADE = "#4a97e0", "#dcedf2", "#6fb257", "#7bbd61", "#4d8842"
RIDGES = ("#b4cfe3", 58, (3, 8, 19)), ("#a2c6b8", 26, (5, 11, 29))  # Colour, height and waves.
SUNLIGHT = np.array([0.55, 0.25, -1.0])
CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


class Scene:
    def __init__(self, screen: Surface) -> None:
        self._screen, self._yaw_rad = screen, QUARTER_RAD
        self._sky = _fading(Color(SKY), Color(HAZE), HORIZON)
        self._haze = _fading(Color(HAZE), Color(*Color(HAZE)[:3], 0), 75)

    def paint(self, play: Play, wall_s: float) -> None:
        bike = play.now.bike
        lag_rad = wrapped(bike.heading_rad + QUARTER_RAD - self._yaw_rad)
        eased = 1 - exp(-3 * wall_s * max(play.pace, 1))
        self._yaw_rad = yaw = wrapped(self._yaw_rad + eased * lag_rad)
        self._axes = np.array([[cos(yaw), sin(yaw), 0], [0, 0, -1], [-sin(yaw), cos(yaw), 0]])
        middle = (bike.back_x_m + bike.front_x_m) / 2, (bike.back_y_m + bike.front_y_m) / 2
        self._eye = np.array([*middle, ABOVE_M]) - BEHIND_M * self._axes[2]

        self._land()
        for x in 5, 7:  # The front tyre's columns, then the back one's.
            self._trail(np.array([row[x : x + 2] for row in play.track[-TRACK_STEPS:]]))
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

    def _land(self) -> None:
        self._screen.fill(GRASS)
        here = np.floor(self._eye[:2] / SQUARE_M)
        squares = here + list(product(range(-SQUARES, SQUARES + 1), repeat=2))
        corners = self._seen(SQUARE_M * (squares[squares.sum(axis=1) % 2 == 0, None] + CORNERS))
        for square in corners[(corners[..., 2] > np.abs(corners[..., 0])).any(axis=1)]:
            self._patch(square, MOWN)
        self._screen.blits([(self._sky, (0, 0)), (self._haze, (0, HORIZON))])
        columns = np.arange(0, WIDTH + 1, 5)
        bearings = np.arctan((columns - WIDTH / 2) / FOCAL) - self._yaw_rad
        for colour, height, waves in RIDGES:
            swell = sum(np.sin(wave * bearings + wave) / wave for wave in waves) * waves[0]
            ridge = np.column_stack([columns, HORIZON - height * (0.75 + 0.4 * swell)]).tolist()
            draw.polygon(self._screen, colour, [*ridge, (WIDTH, HORIZON), (0, HORIZON)])
            draw.aalines(self._screen, colour, False, ridge)

    def _trail(self, points_m: Array) -> None:
        seen = self._seen(points_m.reshape(-1, 2))
        if (ahead := seen[:, 2] > NEAR_M).sum() > 1:
            draw.lines(self._screen, SHADE, False, _pixels(seen[ahead]).tolist(), 3)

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
            draw.polygon(self._screen, colour, _pixels(seen).tolist())

    def _rod(self, seen: Array, radius_m: float, colour: str) -> None:
        one, other = map(Vector2, _pixels(seen).tolist())
        radius = FOCAL * radius_m / max(seen[0, 2], NEAR_M)
        across = Vector2(0, radius).rotate(Vector2(1, 0).angle_to(other - one))
        outline = [one + across, other + across, other - across, one - across]
        draw.polygon(self._screen, colour, outline)
        draw.aalines(self._screen, colour, True, outline)
        for end in one, other:
            draw.aacircle(self._screen, colour, end, round(radius))


def _pixels(seen: Array) -> Array:
    pixels: Array = FOCAL * seen[:, :2] / np.maximum(seen[:, 2:], NEAR_M) + (WIDTH / 2, HORIZON)
    return pixels


def _fading(top: Color, bottom: Color, height: int) -> Surface:
    surface = Surface((WIDTH, height), pygame.SRCALPHA)
    for row in range(height):
        surface.fill(top.lerp(bottom, row / height), (0, row, WIDTH, 1))
    return surface

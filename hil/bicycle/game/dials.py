"""What is written and gauged over the scene."""

from functools import cache
from math import degrees

import pygame
from pygame import Rect, Surface, Vector2, draw

from hil.bicycle.game.play import Play
from hil.bicycle.game.scene import HEIGHT, WIDTH
from hil.bicycle.tasks import BALANCE, SHIFT_M, TORQUE_NM

PANEL, DIM, CALM, GOLD, ALARM = (16, 26, 40, 218), "#a9b8c9", "#5fd0ff", "#ffd23f", "#ff6b4a"
BANNERS = {
    "ready": "Steer to set off, then steer into the fall",
    "paused": "Paused",
    "fell": "Fell after {:.1f} s",
    "strayed": "Strayed after {:.0f} s",
    "arrived": "Arrived in {:.1f} s!",
    "upright": "Still upright after {:.0f} s!",
}
KEYS = "Left, Right: {}      Up, Down: pace      Space: pause      R: restart      Esc: quit"


def rider(play: Play) -> str:
    if not play.agent:
        return "You"
    after = play.agent.checkpoints[play.checkpoint].after
    if play.course.task == "kilometre":
        return f"PEGASUS after {after:,} tries"
    return f"SARSA after {after:,} episodes"


def paint(screen: Surface, play: Play) -> None:
    now, rules = play.now, play.rules
    rows = {
        "Time": f"{play.seconds:.1f} s",
        "Ridden": f"{play.seconds * rules.speed_mps:.0f} m",
        "Longest": f"{max(play.longest_s, play.seconds):.1f} s",
        "Reward": f"{play.total:,.2f}",
        "Pace": f"{play.pace:.3g}×",
    }
    _panel(screen, Rect(16, 16, 280, 182))
    _write(screen, rider(play), 25, GOLD, midleft=(32, 40))
    for index, (name, value) in enumerate(rows.items()):
        _write(screen, name, 23, DIM, midleft=(32, 72 + 26 * index))
        _write(screen, value, 25, "white", midright=(280, 72 + 26 * index))

    tilt_rad = now.bike.tilt_rad
    gauges = [
        ("Tilt", f"{abs(degrees(tilt_rad)):.1f}°", tilt_rad / rules.fall_rad),
        ("Handlebar", f"{abs(play.torque_nm):.1f} N·m", play.torque_nm / TORQUE_NM),
        ("Rider's shift", f"{abs(100 * play.shift_m):.1f} cm", play.shift_m / SHIFT_M),
        ("Your push", f"{abs(play.push_nm):.1f} N·m", play.push_nm / TORQUE_NM),
    ][: 4 if play.agent else 3]
    colours = ALARM if abs(tilt_rad) > rules.fall_rad / 3 else GOLD, CALM, CALM, ALARM
    _panel(screen, Rect(WIDTH - 276, 16, 260, 16 + 48 * len(gauges)))
    for index, (name, value, leftwards) in enumerate(gauges):
        bar = Rect(WIDTH - 260, 50 + 48 * index, 228, 10)
        _write(screen, name, 23, DIM, midleft=(bar.left, bar.top - 13))
        _write(screen, value, 23, "white", midright=(bar.right, bar.top - 13))
        draw.rect(screen, "#46586e", bar, border_radius=5)
        filled = Rect(bar.centerx, bar.top, -leftwards * bar.width / 2, bar.height)
        filled.normalize()
        draw.rect(screen, colours[index], filled.clip(bar), border_radius=5)
        draw.rect(screen, "white", (bar.centerx - 1, bar.top - 2, 2, 14))

    if rules.task != BALANCE:
        _panel(screen, Rect(WIDTH // 2 - 95, 16, 190, 56))
        outline = map(Vector2, [(0, -18), (12, 14), (0, 7), (-12, 14)])
        arrow = [(WIDTH / 2 - 62, 44) + one.rotate_rad(now.off_goal_rad) for one in outline]
        draw.polygon(screen, GOLD, arrow)
        draw.aalines(screen, GOLD, True, arrow)
        _write(screen, f"Goal {now.to_goal_m:.0f} m", 27, "white", center=(WIDTH // 2 + 22, 45))
    if play.phase in BANNERS:
        text = BANNERS[play.phase].format(play.seconds)
        box = Rect((WIDTH // 2, 130), (0, 0)).inflate(_font(32).size(text))
        _panel(screen, box.inflate(44, 28))
        _write(screen, text, 32, "white", center=(WIDTH // 2, 131))
    yours = "push      B, N: checkpoint" if play.agent else "steer      A, D: lean"
    _panel(screen, Rect(140, HEIGHT - 44, WIDTH - 280, 32))
    _write(screen, KEYS.format(yours), 21, "white", center=(WIDTH // 2, HEIGHT - 27))


@cache
def _font(size: int) -> pygame.Font:
    return pygame.Font(size=size)


def _write(screen: Surface, text: str, size: int, colour: str, **anchor: tuple[int, int]) -> None:
    image = _font(size).render(text, True, colour)
    screen.blit(image, image.get_rect(**anchor))


def _panel(screen: Surface, box: Rect) -> None:
    glass = Surface(box.size, pygame.SRCALPHA)
    draw.rect(glass, PANEL, glass.get_rect(), border_radius=12)
    screen.blit(glass, box)

"""The game's window, keys and clock."""

from collections.abc import Callable
from functools import partial

import pygame

from flightctl.errors import InputError
from hil.bicycle.game import dials
from hil.bicycle.game.play import Play
from hil.bicycle.game.scene import HEIGHT, WIDTH, Scene

FRAMES_PER_S, LONGEST_FRAME_S = 60, 0.1  # A slow computer slows the ride, and skips none of it.
CONTROLS = pygame.K_LEFT, pygame.K_RIGHT, pygame.K_a, pygame.K_d


def run(play: Play) -> None:
    try:
        pygame.display.init()
        if pygame.display.get_driver() == "offscreen":  # SDL's last resort.
            raise pygame.error("no display")
        screen = pygame.display.set_mode((WIDTH, HEIGHT))
    except pygame.error as error:
        cause = f"cannot open a window ({error})"
        raise InputError("bicycle play", cause, "Run it on a desktop") from None
    pygame.font.init()
    try:
        _loop(screen, play)
    finally:
        play.finish()
        pygame.display.quit()


def _loop(screen: pygame.Surface, play: Play) -> None:
    commands: dict[int, Callable[[], None]] = {
        **dict.fromkeys(CONTROLS, play.set_off),
        pygame.K_SPACE: play.pause,
        pygame.K_r: play.restart,
        pygame.K_UP: partial(play.hurry, 2),
        pygame.K_DOWN: partial(play.hurry, 0.5),
        pygame.K_n: partial(play.restart, 1),
        pygame.K_b: partial(play.restart, -1),
    }
    scene, clock = Scene(screen), pygame.Clock()
    while True:
        wall_s = min(clock.tick(FRAMES_PER_S) / 1000, LONGEST_FRAME_S)
        events = pygame.event.get()
        struck = [event.key for event in events if event.type == pygame.KEYDOWN]
        if pygame.K_ESCAPE in struck or any(event.type == pygame.QUIT for event in events):
            return
        for key in struck:
            if key in commands:
                commands[key]()
        held = pygame.key.get_pressed()
        left, right, a, d = (held[key] or key in struck for key in CONTROLS)
        play.tick(wall_s, left - right, a - d)
        scene.paint(play, wall_s)
        dials.paint(screen, play)
        pygame.display.flip()
        title = f"flightctl bicycle - {dials.rider(play)} - {play.phase} - finished: {play.rides}"
        if title != pygame.display.get_caption()[0]:
            pygame.display.set_caption(title)

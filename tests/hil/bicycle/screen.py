"""The game on a private virtual screen, with real key presses."""

import contextlib
import os
import re
import struct
import subprocess
import time

import numpy as np

from tests.helpers import COMMAND

WIDTH, HEIGHT, PATIENCE_S = 1100, 680, 120
WINDOW = "search", "--class", "."  # The only one.


@contextlib.contextmanager
def running(command, **options):
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class Screen:
    def __init__(self, folder, environment):
        self._folder, self._environment = folder, environment

    def xdotool(self, *arguments):
        command = ["xdotool", *arguments]
        return subprocess.run(command, env=self._environment, capture_output=True, text=True).stdout

    def until(self, condition):
        deadline_s = time.monotonic() + PATIENCE_S
        while not (found := condition()):
            assert self._game.poll() is None
            assert time.monotonic() < deadline_s
            time.sleep(0.05)
        return found

    def titled(self, pattern):
        self.until(lambda: re.search(pattern, self.xdotool(*WINDOW, "getwindowname")))

    def count(self, colour):
        """Of the screen's pixels that have this colour."""
        return (self.pixels() == list(bytes.fromhex(colour[1:]))).all(axis=2).sum()

    def pixels(self):
        data = (self._folder / "Xvfb_screen0").read_bytes()[-4 * WIDTH * HEIGHT :]
        return np.frombuffer(data, np.uint8).reshape(HEIGHT, WIDTH, 4)[..., 2::-1]

    @contextlib.contextmanager
    def playing(self, *arguments):
        command = [*COMMAND, "bicycle", "play", "--json", *arguments]
        with running(command, env=self._environment) as self._game:
            self.titled("flightctl bicycle")
            self.xdotool(*WINDOW, "windowfocus", "--sync")
            yield self._game


@contextlib.contextmanager
def virtual_screen(folder):
    cookie = folder / "cookie"
    fields = b"", b"", b"MIT-MAGIC-COOKIE-1", os.urandom(16)  # For any address and display.
    cookie.write_bytes(b"\xff\xff" + b"".join(struct.pack(">H", len(f)) + f for f in fields))
    command = ["Xvfb", "-displayfd", 1, "-nolisten", "tcp", "-auth", cookie, "-noreset"]
    command += ["-screen", 0, f"{WIDTH}x{HEIGHT}x24", "-fbdir", folder, "-extension", "GLX"]
    with running(command, text=True) as server:
        display = f":{int(server.stdout.readline())}"
        private = {"DISPLAY": display, "XAUTHORITY": str(cookie), "SDL_VIDEODRIVER": "x11"}
        yield Screen(folder, os.environ | private)

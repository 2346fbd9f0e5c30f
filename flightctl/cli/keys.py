"""The digits of the keyboard, as the operator's choice of the next manoeuvre."""

import contextlib
import os
import sys
import termios
import threading
from collections import deque
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.framer import Frame, Packer, scan
from flightctl.runtime.operator import choice
from flightctl.runtime.setup import MENU
from flightctl.settings import Settings

STDIN, LOCAL_MODES = 0, 3


def owns_terminal() -> bool:
    """Not as a background job, which must leave the shell's terminal alone."""
    with contextlib.suppress(OSError):
        return bool(sys.stderr) and os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()
    return False


class Keys:
    def __init__(self, settings: Settings) -> None:
        self._system = settings.autopilot_system
        self._packer = Packer(settings.own_system, mavlink.MAV_COMP_ID_USER1)
        self._pressed: deque[int] = deque(maxlen=1)
        self._before: list[Any] | None = None

    def start(self) -> None:
        if sys.stdin and sys.stdin.isatty():
            self._before, modes = termios.tcgetattr(STDIN), termios.tcgetattr(STDIN)
            modes[LOCAL_MODES] &= ~(termios.ICANON | termios.ECHO)
            termios.tcsetattr(STDIN, termios.TCSANOW, modes)
            termios.tcflush(STDIN, termios.TCIFLUSH)
            threading.Thread(target=self._read, daemon=True).start()

    def stop(self) -> None:
        if self._before:
            with contextlib.suppress(termios.error):
                termios.tcsetattr(STDIN, termios.TCSANOW, self._before)

    def choices(self) -> list[Frame]:
        if not self._pressed:
            return []
        return scan(self._packer.pack(choice(self._system, self._pressed.pop())))[0]

    def _read(self) -> None:
        with contextlib.suppress(OSError):
            while typed := os.read(STDIN, 4096):
                # One key alone: Delete and F5 send digits too, and so may a paste.
                if len(typed) == 1 and typed.isdigit() and int(typed) < len(MENU):
                    self._pressed.append(int(typed))

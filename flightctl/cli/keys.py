"""The keyboard, and its digits as the operator's choice of the next manoeuvre."""

import contextlib
import os
import sys
import termios
import threading
import tty
from collections import deque
from collections.abc import Iterator

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.framer import Frame, Packer, scan
from flightctl.runtime.operator import choice
from flightctl.runtime.setup import MENU
from flightctl.settings import Settings

STDIN = 0


def in_foreground(terminal: int) -> bool:
    """A background job must leave the shell's terminal alone."""
    with contextlib.suppress(OSError):
        return os.tcgetpgrp(terminal) == os.getpgrp()
    return False


def owns_terminal() -> bool:
    return bool(sys.stderr) and sys.stderr.isatty() and in_foreground(sys.stderr.fileno())


@contextlib.contextmanager
def key_by_key() -> Iterator[None]:
    """Without echo, and without what was typed before. It never waits for output to drain."""
    before = termios.tcgetattr(STDIN)
    tty.setcbreak(STDIN, termios.TCSANOW)
    termios.tcflush(STDIN, termios.TCIFLUSH)
    try:
        yield
    finally:
        with contextlib.suppress(termios.error):  # It may have hung up.
            termios.tcsetattr(STDIN, termios.TCSANOW, before)


class Keys:
    def __init__(self, settings: Settings) -> None:
        self._system = settings.autopilot_system
        self._packer = Packer(settings.own_system, mavlink.MAV_COMP_ID_USER1)
        self._pressed: deque[int] = deque(maxlen=1)
        self._modes = contextlib.ExitStack()

    def start(self) -> None:
        if sys.stdin and sys.stdin.isatty():
            self._modes.enter_context(key_by_key())
            threading.Thread(target=self._read, daemon=True).start()

    def stop(self) -> None:
        self._modes.close()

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

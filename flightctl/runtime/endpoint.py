"""A core on a line: its framer, and its messages as numbered frames."""

from collections.abc import Callable

from flightctl.link.framer import Frame, Framer, Packer
from flightctl.link.messages import OUR_COMPONENT
from flightctl.runtime.calls import Call, Hold, Signal
from flightctl.runtime.core import FlightCore
from flightctl.runtime.rescue import Rescue
from flightctl.runtime.setup import Setup


class Endpoint:
    def __init__(self, setup: Setup, rescuing: Hold | None = None) -> None:
        """With `rescuing`, the core only gives back what a lost one held."""
        self.core = FlightCore(setup) if rescuing is None else Rescue(setup, rescuing)
        self.framer = Framer()
        self._commander = Packer(setup.settings.own_system, OUR_COMPONENT)
        self._reporter = Packer(setup.settings.autopilot_system, OUR_COMPONENT)

    def call(
        self,
        frames: list[Frame],
        now_s: float,
        signals: Signal = Signal.NONE,
        hurry: Callable[[list[bytes]], None] | None = None,
    ) -> Call:
        """`hurry` gets the first of the frames that are sent, as soon as they are known."""
        out = self.core.answer(frames, now_s, signals)
        sent, out.commands = list(map(self._commander.pack, out.commands)), []
        if hurry:
            hurry(sent)
        self.core.review(now_s, out)
        if out.commands or out.reports:
            sent += map(self._commander.pack, out.commands)
            sent += map(self._reporter.pack, out.reports)
        return Call(now_s, signals, frames, sent, out.events, out.pulses_us, out.trace)

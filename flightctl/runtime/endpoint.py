"""A core on a line: its messages as numbered frames."""

from collections.abc import Callable

from flightctl.link.framer import Frame, Packer
from flightctl.link.messages import OUR_COMPONENT
from flightctl.runtime.calls import Call, Hold, Signal
from flightctl.runtime.core import FlightCore
from flightctl.runtime.rescue import Rescue
from flightctl.runtime.setup import Setup


class Endpoint:
    def __init__(self, setup: Setup, rescuing: Hold | None = None) -> None:
        """With `rescuing`, the core only gives back what a lost one held."""
        self.core = FlightCore(setup) if rescuing is None else Rescue(setup, rescuing)
        self._commander = Packer(setup.settings.own_system, OUR_COMPONENT)
        self._reporter = Packer(setup.settings.autopilot_system, OUR_COMPONENT)

    def call(
        self,
        frames: list[Frame],
        now_s: float,
        signals: Signal = Signal.NONE,
        write: Callable[[bytes], None] = lambda _: None,
    ) -> Call:
        """`write` gets the answer as soon as it is known, and then whatever the review adds."""
        core, commander = self.core, self._commander
        out = core.answer(frames, now_s, signals)
        sent = []
        for command in out.commands:
            sent.append(commander.pack(command))
        write(b"".join(sent))
        out.commands = []
        core.review(now_s, out)
        if out.commands or out.reports:
            rest = [*map(commander.pack, out.commands), *map(self._reporter.pack, out.reports)]
            write(b"".join(rest))
            sent += rest
        return Call(now_s, signals, frames, sent, out.events, out.pulses_us, out.trace)

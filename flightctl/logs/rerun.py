"""The flight core, engaged when a log says so and not when it would choose.

Another policy, or another version of the core, thus answers a whole flight that it did not fly.
"""

from collections.abc import Sequence

from flightctl.link.framer import Frame
from flightctl.runtime.calls import Call, Signal
from flightctl.runtime.core import FlightCore
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.setup import Setup
from flightctl.safety.events import Event
from flightctl.safety.switch import Switch


class Scripted(Switch):
    def __init__(self, core: FlightCore) -> None:
        super().__init__(list)
        self._core = core
        self.wanted = False
        self.standing: Sequence[Event] = ()

    def update(self, switch_us: int | None, standing: Sequence[Event]) -> list[Event]:
        self.standing = standing
        if self.engaged:
            return [] if self.wanted else self.release([])
        self.engaged = self.wanted and self._core.status().height_m is not None
        return [Event.ENGAGED] * self.engaged


class Rerun:
    def __init__(self, setup: Setup) -> None:
        self._endpoint = endpoint = Endpoint(setup)
        assert isinstance(endpoint.core, FlightCore)
        endpoint.core.switch = self._switch = Scripted(endpoint.core)
        self.objections: dict[Event, float] = {}  # When each would first have ended the flight.

    def call(
        self, frames: list[Frame], now_s: float, engaged: bool, signals: Signal = Signal.NONE
    ) -> Call:
        self._switch.wanted = engaged
        call = self._endpoint.call(frames, now_s, signals)
        for event in self._switch.standing if self._switch.engaged else ():
            # The log echoes the commands that flew, and so never these.
            if event.ends_flight and event not in (Event.IGNORED, Event.ECHO_LATE):
                self.objections.setdefault(event, now_s)
        return call

    def follow(self, logged: Call) -> Call:
        engaged = self._switch.wanted
        if events := logged.events:
            engaged = (engaged or Event.ENGAGED in events) and Event.RELEASED not in events
        # A fault that the review finds releases after that call's command has gone out.
        commands = engaged or bool(logged.pulses_us)
        call = self.call(logged.received, logged.now_s, commands, logged.signals)
        self._switch.wanted = engaged
        return call

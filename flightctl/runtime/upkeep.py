"""Keeping the link as we need it: our heartbeat, the streams, the parameters and the checklist."""

import math
from collections.abc import Mapping

from flightctl.link import messages
from flightctl.link.checks import Check
from flightctl.link.peer import Peer
from flightctl.runtime.calls import Output
from flightctl.runtime.estimates import Estimates
from flightctl.runtime.setup import Setup
from flightctl.safety.monitors import HEARTBEAT_LIFE_S, MOST_LAG_S
from flightctl.safety.preflight import check_baud, check_kind, check_rates
from flightctl.state import RATE_HZ

CHECK_S = POLL_S = 0.1
FIRST_REQUESTS = 2


class Upkeep:
    def __init__(self, setup: Setup, peer: Peer, estimates: Estimates) -> None:
        self._setup, self._peer, self._estimates = setup, peer, estimates
        self._system = setup.settings.autopilot_system
        fast = dict.fromkeys((*peer.state_streams, *peer.stick_streams), RATE_HZ)
        self._streams_hz: Mapping[int, int] = {**peer.health_streams_hz, **fast, **estimates.raw_hz}
        self._needed = (*estimates.needed, *peer.stick_streams)
        self._baud = check_baud(self._streams_hz, setup.baud, setup.signed)
        self._second_s = self._check_s = self._poll_s = self._asked_s = -math.inf
        self._requests = 0
        self.checklist: list[Check] = []
        self.passed = False

    def step(self, now_s: float, engaged: bool, out: Output) -> None:
        peer = self._peer
        heard = now_s - peer.heartbeat_at_s <= HEARTBEAT_LIFE_S
        if not heard or peer.states.rebooted:  # It may come back with other settings.
            self._requests = 0
            peer.parameters.forget()
        if now_s >= self._second_s:
            self._second_s = now_s + 1.0
            self._each_second(now_s, engaged, out)
        if peer.polled and now_s >= self._poll_s:
            self._poll_s = now_s + POLL_S
            out.commands += [messages.request_message(self._system, one) for one in peer.polled]
        if engaged:
            return
        if heard:
            self._ask_for(peer.parameters.due(now_s), out)
        # A prompt answer shows that nothing is queued on the line, whatever the stamps say.
        if peer.acknowledged and now_s - self._asked_s < MOST_LAG_S:
            self._estimates.forgive_lag()
        if now_s >= self._check_s:
            self._check_s = now_s + CHECK_S
            self._check(now_s)

    def _check(self, now_s: float) -> None:
        link = [check_kind(self._peer), check_rates(self._peer, self._needed, now_s), self._baud]
        self.checklist = link + self._peer.checks() + self._estimates.checks()
        # In shadow nothing is sent, and so nothing depends on the autopilot's settings.
        self.passed = all(one.passed for one in (link if self._setup.shadow else self.checklist))

    def _each_second(self, now_s: float, engaged: bool, out: Output) -> None:
        peer = self._peer
        (out.reports if peer.watches_ground_station else out.commands).append(messages.heartbeat())
        # A reboot or a ground station can undo our requests at any time.
        slow = not check_rates(peer, self._needed, now_s).passed
        if slow or self._requests < FIRST_REQUESTS or self._estimates.flown.lag_s > MOST_LAG_S / 2:
            streams = self._streams_hz.items()
            out.commands += [messages.request_stream(self._system, *one) for one in streams]
            self._requests, self._asked_s = self._requests + 1, now_s
        if not engaged:
            self._ask_for(peer.parameters.to_refresh(), out)

    def _ask_for(self, names: list[str], out: Output) -> None:
        out.commands += [messages.request_parameter(self._system, name) for name in names]

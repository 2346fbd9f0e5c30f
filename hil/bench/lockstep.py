"""Lockstep: the same bytes and the same flight core as on a line, as fast as they can go."""

import contextlib
import itertools
import time
from collections.abc import Iterator
from unittest import mock

from flightctl.host.arrivals import TIMER_S
from flightctl.host.watchdog import HUNG_S, IDLE_HUNG_S
from flightctl.link.framer import Frame, Framer
from flightctl.runtime.calls import Call, Signal
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.setup import Setup
from flightctl.state import STEP_S
from hil.bench.conditions import HEALTHY, Computer
from hil.bench.trial import Trial

SIGNALS = {
    "stopped": Signal.STOPPING,
    "port_lost": Signal.PORT_LOST,
    "watchdog_lost": Signal.WATCHDOG_LOST,
    "disk_full": Signal.LOG_FAILED,
}


class Host:
    """Stands in for the runtime's computer: its loop, its timer and its watchdog."""

    def __init__(self, endpoint: Endpoint, setup: Setup | None = None) -> None:
        """The watchdog can take over only if it has the `setup`."""
        self._endpoint, self._setup = endpoint, setup
        self._framer, self._unread = Framer(), b""
        self._called_s, self._due_s = 0.0, TIMER_S
        self._exited = self.rescuing = False

    def wait(self, until_s: float, faults: Computer) -> Iterator[Call]:
        """The timer's calls."""
        while self._due_s < until_s - 1e-9:
            if self._runs(self._due_s, faults):
                yield self._call(self._due_s, faults, self._read())
            else:
                self._due_s = until_s

    def receive(self, data: bytes, now_s: float, faults: Computer) -> Iterator[Call]:
        if not (faults.port_lost or self._exited):
            self._unread += data
        if self._runs(now_s, faults) and (frames := self._read()):
            yield self._call(now_s, faults, frames)

    def _read(self) -> list[Frame]:
        data, self._unread = self._unread, b""
        return self._framer.feed(data)

    def _runs(self, now_s: float, faults: Computer) -> bool:
        if (faults.killed or faults.stalled) and self._setup and not self.rescuing:
            hold = self._endpoint.core.hold
            if faults.killed or now_s - self._called_s > (HUNG_S if hold else IDLE_HUNG_S):
                self._endpoint, self.rescuing = Endpoint(self._setup, rescuing=hold), True
        return not self._exited and (self.rescuing or not faults.stalled)

    def _call(self, now_s: float, faults: Computer, frames: list[Frame]) -> Call:
        self._called_s, self._due_s = now_s, now_s + TIMER_S
        if faults == HEALTHY.computer and not self.rescuing:
            return self._endpoint.call(frames, now_s)
        signals = Signal(sum(signal for name, signal in SIGNALS.items() if getattr(faults, name)))
        with contextlib.ExitStack() as patches:
            if faults.wall_clock_s:
                unix_s = time.time() + faults.wall_clock_s
                patches.enter_context(mock.patch.object(time, "time", return_value=unix_s))
            call = self._endpoint.call(frames, now_s + faults.clock_s, signals)
        leaving = self.rescuing or faults.stopped or faults.watchdog_lost
        self._exited = leaving and not self._endpoint.core.hold
        return call


def lockstep(trial: Trial, runtime: Endpoint | Host) -> Iterator[Call]:
    host = runtime if isinstance(runtime, Host) else Host(runtime)
    free_s = 0.0  # When the bench is over a stall.
    for step in itertools.count():
        if trial.over:
            return
        arrivals, faults = trial.tick(), trial.world.conditions.computer
        free_s = max(free_s, step * STEP_S) + trial.stall_s
        trial.witness.see_lateness(free_s - step * STEP_S, trial.steps * STEP_S)
        calls: list[Call] = []
        for after_s, data in arrivals:
            now_s = max(step * STEP_S + after_s, free_s)
            calls += host.wait(now_s, faults)
            calls += host.receive(data, now_s, faults)
        calls += host.wait((step + 1) * STEP_S, faults)
        for call in calls:
            trial.hear(b"".join(call.sent))
            yield call

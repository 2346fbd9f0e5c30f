"""The 50 Hz loop, alone in its process. Each new state drives one step; a timer catches silence."""

import contextlib
import signal
import time
from itertools import compress

from flightctl.host import realtime
from flightctl.host.arrivals import arrivals
from flightctl.host.background import Background
from flightctl.host.disk import PATIENCE_S, QUEUED_ITEMS, SHORTEST_LOG_S
from flightctl.host.prefetch import prefetcher
from flightctl.host.scribe import Heir
from flightctl.host.tether import Board, Moved, Report, Request, Tether
from flightctl.link.framer import Frame
from flightctl.link.line import Line
from flightctl.runtime.calls import Signal, Status
from flightctl.runtime.core import FlightCore
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.setup import Setup
from flightctl.safety.events import Event

STATUS_S = 0.25
TIDY_S = 5.0
ALARM_S = 15  # A loop that hangs with no watchdog left must not keep the port for ever.
WATCHDOG_LIFE_S = 2.0
SIGNALS = Signal.STOPPING, Signal.PORT_LOST, Signal.WATCHDOG_LOST, Signal.LOG_FAILED


class Loop:
    def __init__(self, setup: Setup, line: Line, board: Board, tether: Tether) -> None:
        self._setup, self._line, self._board, self._tether = setup, line, board, tether
        self._shared = line.port.channel, line.port.peer
        self._heir: Background[Report] | None = None
        self._closing = contextlib.ExitStack()
        self._holding: tuple[bool, ...] = ()  # For each of the SIGNALS.
        self._signals = Signal.NONE
        self._requests: list[Frame] = []
        self._taken = 0
        self._tidy_s = 0.0
        self._prefetch = prefetcher()

    def run(self, endpoint: Endpoint) -> None:
        """Until told to stop, and then until the hand-back is over."""
        with self._closing:
            while self._fill_log(endpoint):
                endpoint = Endpoint(self._setup)  # So that each log can be replayed by itself.
            self._board.finished = True

    def _fill_log(self, endpoint: Endpoint) -> bool:
        """Whether another log is to follow."""
        line, board, core = self._line, self._board, endpoint.core
        assert isinstance(core, FlightCore)
        origin_s, status_s, stopping, written_s = time.monotonic(), 0.0, False, 0.0

        def write(data: bytes) -> None:
            nonlocal written_s
            board.hold, board.torn = core.hold, True
            line.write(data)
            board.loop_beat_s = beat_s = time.monotonic()
            board.torn, written_s = line.port.unsent != b"", written_s or beat_s

        for number, (frames, now_s) in enumerate(arrivals(line, origin_s)):
            self._prefetch()
            if board.stopping and not stopping:
                stopping, self._signals = True, self._signals | Signal.STOPPING
            written_s = 0.0
            call = endpoint.call(frames + self._requests, now_s, self._signals, write)
            report = Report(number, call, written_s - origin_s - now_s, False, origin_s)
            if call.events or now_s >= status_s:
                report.status, status_s = core.status(), now_s + STATUS_S
            self._report(report)
            if not board.hold:
                if stopping or (self._heir and Signal.WATCHDOG_LOST in call.signals):
                    return False
                due = board.rotate and now_s > SHORTEST_LOG_S and not self._heir
                if due and _is_grounded(report.status):
                    return True
            self._prepare(written_s, stopping)
        raise AssertionError("arrivals never end")

    def _report(self, report: Report) -> None:
        port, tether = self._line.port, self._tether
        if self._heir:
            self._heir.put(report)
            return
        if (port.channel, port.peer) != self._shared and tether.send(
            Moved(port.peer), port.channel.fileno() if port.channel else None
        ):
            self._shared = port.channel, port.peer
        if tether.send(report):
            return
        if tether.broken:  # Only now is a thread worth what it costs the loop.
            heir = Background(Heir(self._setup, self._board).write, QUEUED_ITEMS, PATIENCE_S)
            self._heir = self._closing.enter_context(heir)
            for earlier in tether.last_reports():
                heir.put(earlier)
        else:
            self._board.dropped = True

    def _prepare(self, now_s: float, stopping: bool) -> None:
        """All that the next step needs, while nothing waits for us."""
        line, board = self._line, self._board
        self._requests = []
        if board.requests != self._taken and (heard := self._tether.receive()):
            assert isinstance(heard[0], Request)
            self._requests, self._taken = [heard[0].frame], self._taken + 1
        if line.signer:
            board.stamp, board.unverified = line.signer.stamp, line.signer.refused > 0
        unwatched = self._heir is not None or now_s - board.watchdog_beat_s > WATCHDOG_LIFE_S
        holding = stopping, line.port.lost, unwatched, board.log_failed or board.dropped
        if holding != self._holding:
            self._holding, self._signals = holding, Signal(sum(compress(SIGNALS, holding)))
        if now_s >= self._tidy_s:
            self._tidy_s = now_s + TIDY_S
            signal.alarm(ALARM_S)
            realtime.tidy()


def _is_grounded(status: Status | None) -> bool:
    return bool(status and {Event.NOT_FLYING.text, Event.NO_HEARTBEAT.text} & {*status.standing})

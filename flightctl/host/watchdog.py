"""The loop's parent. It does all that may block, and hands back if the loop hangs or dies."""

import os
import select
import signal
import time
import traceback
from collections.abc import Callable
from typing import NoReturn, Protocol

from flightctl.host import realtime
from flightctl.host.arrivals import arrivals
from flightctl.host.ground import Ground
from flightctl.host.loop import Loop
from flightctl.host.scribe import Scribe
from flightctl.host.tether import Board, Crash, Moved, Report, Request, Tether
from flightctl.link.framer import Frame
from flightctl.link.line import Line
from flightctl.link.signing import UNVERIFIED, LinkId
from flightctl.runtime.calls import Hold
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.setup import Setup

WATCH_S = 0.1
HUNG_S = 0.2
IDLE_HUNG_S = 3.0  # While the loop holds nothing, a stall harms nobody.
STARTING_S = 20.0  # Locking its memory can take the loop a while.
DYING_S = 0.03
MOST_REPORTS = 2000  # At one look.


class Screen(Protocol):
    def show(self, reports: list[Report]) -> None: ...
    def tell_once(self, text: str) -> None: ...
    def choices(self) -> list[Frame]: ...


def start_loop(setup: Setup, line: Line, board: Board) -> tuple[int, Tether]:
    """Call this before any thread starts."""
    endpoint, (ours, theirs) = Endpoint(setup), Tether.pair()
    loop = Loop(setup, line, board, theirs)
    board.watchdog_beat_s = time.monotonic()
    board.loop_beat_s = board.watchdog_beat_s + STARTING_S
    if not (pid := os.fork()):
        ours.socket.close()
        _be_loop(theirs, loop, endpoint)
    theirs.socket.close()
    return pid, ours


def _be_loop(tether: Tether, loop: Loop, endpoint: Endpoint) -> NoReturn:
    try:
        # So that what kills or stops the user's job leaves one of us to hand back.
        os.setpgid(0, 0)
        realtime.claim_for_loop()
        loop.run(endpoint)
    except BaseException:
        tether.send(Crash(traceback.format_exc()))  # Printing it might block.
    finally:
        os._exit(0)


class Watchdog:
    def __init__(
        self,
        setup: Setup,
        line: Line,
        board: Board,
        scribe: Scribe,
        screen: Screen,
        ground: Ground | None,
    ) -> None:
        self._setup, self._line, self._board = setup, line, board
        self._scribe, self._screen, self._ground = scribe, screen, ground
        self._number, self._origin_s = 0, time.monotonic()  # Of the next call.

    def watch(self, pid: int, tether: Tether) -> bool:
        """Whether the loop ended as it should. If this raises, the loop hands back by itself."""
        hangup = select.poll()
        hangup.register(tether.socket, 0)  # The loop's reports are not worth waking for.
        self._wait_for_end(tether, lambda timeout_s: bool(hangup.poll(1000 * timeout_s)))
        os.kill(pid, signal.SIGKILL)  # First, or its bytes could mix with ours.
        hangup.poll(1000 * DYING_S)
        self._listen(tether)
        if not self._board.finished:
            self._rescue()
        os.waitpid(pid, 0)
        return bool(self._board.finished)

    def _wait_for_end(self, tether: Tether, ended: Callable[[float], bool]) -> None:
        board = self._board
        while not ended(min(max(self._left_s(), 0.0), WATCH_S)):
            # If we were held up too, so was the whole computer, and the loop gets a moment.
            late = time.monotonic() - board.watchdog_beat_s > HUNG_S
            if self._left_s() <= 0 and (not late or ended(DYING_S) or self._left_s() <= 0):
                return
            board.watchdog_beat_s = time.monotonic()
            self._listen(tether)
            for frame in self._screen.choices() + (self._ground.requests() if self._ground else []):
                board.requests += tether.send(Request(frame))

    def _left_s(self) -> float:
        board = self._board
        return float(board.loop_beat_s + (HUNG_S if board.hold else IDLE_HUNG_S) - time.monotonic())

    def _listen(self, tether: Tether) -> None:
        reports: list[Report] = []
        while len(reports) < MOST_REPORTS and (heard := tether.receive()):
            match heard:
                case Report() as report, _:
                    reports.append(report)
                    self._number, self._origin_s = report.number + 1, report.origin_s
                case Moved(peer), descriptor:
                    self._line.port.adopt(descriptor, peer)
                case Crash(text), _:
                    self._screen.tell_once(text.rstrip())
        self._publish(reports)

    def _publish(self, reports: list[Report]) -> None:
        board, scribe = self._board, self._scribe
        scribe.put_reports(reports)
        self._screen.show(reports)
        if self._ground:
            self._ground.forward(reports)
        board.log_failed, board.rotate = bool(scribe.error), scribe.is_due
        if scribe.error:
            cause = scribe.error.strerror
            self._screen.tell_once(f"{scribe.path} cannot be written: {cause}. The flight goes on.")
        if board.unverified:
            self._screen.tell_once(UNVERIFIED)

    def _rescue(self) -> None:
        line, board, origin_s = self._line, self._board, self._origin_s
        endpoint = Endpoint(self._setup, rescuing=Hold(board.hold))
        if line.signer:
            line.signer.link_id, line.signer.stamp = LinkId.WATCHDOG, board.stamp
        line.port.clear(board.torn)
        for number, (frames, now_s) in enumerate(arrivals(line, origin_s), self._number):
            call = endpoint.call(frames, now_s, write=line.write)
            busy_s = time.monotonic() - origin_s - now_s
            self._publish([Report(number, call, busy_s, rescue=True, origin_s=origin_s)])
            if not endpoint.core.hold:
                return

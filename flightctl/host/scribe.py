"""The loop's reports as a flight log."""

import os
import time
from pathlib import Path

from flightctl.host.disk import Disk, Series, flush, write_all
from flightctl.host.tether import Board, Report
from flightctl.logs.recording import Recorder
from flightctl.runtime.setup import Setup


def recorder_for(setup: Setup, report: Report) -> Recorder:
    """The wall clock is read once for each log, so a step in it never disorders one."""
    start_unix_s = time.time() - (time.monotonic() - report.origin_s)
    return Recorder(setup, start_unix_s, header=report.number == 0)


class Scribe(Disk[list[Report]]):
    """The watchdog's writer. It shows how far it got, so that the loop can go on from there."""

    def __init__(self, setup: Setup, series: Series, board: Board) -> None:
        super().__init__(series, self._record)
        self._setup, self._board = setup, board
        self._recorder: Recorder | None = None
        board.log = os.fsencode(self.path)

    def put_reports(self, reports: list[Report]) -> None:
        """A new log begins at a number 0, so no item runs across one."""
        starts = [at for at, report in enumerate(reports) if at == 0 or report.number == 0]
        for start, end in zip(starts, [*starts[1:], None], strict=False):
            self.put(reports[start:end])

    def _record(self, reports: list[Report]) -> bytes:
        if self._recorder and reports[0].number == 0:
            self.rotate()
            self._board.log, self._recorder = os.fsencode(self.path), None
        self._recorder = self._recorder or recorder_for(self._setup, reports[0])
        data = self._recorder.encode(reports)
        self._board.logged_s = reports[-1].origin_s + reports[-1].call.now_s
        return data


class Heir:
    """Continues the log of a watchdog that died."""

    def __init__(self, setup: Setup, board: Board) -> None:
        self._setup, self._board = setup, board
        self._recorder: Recorder | None = None

    def write(self, reports: list[Report]) -> None:
        logged_s = self._board.logged_s
        if reports := [one for one in reports if one.origin_s + one.call.now_s > logged_s]:
            self._recorder = self._recorder or recorder_for(self._setup, reports[0])
            with Path(os.fsdecode(self._board.log)).open("ab", buffering=0) as file:
                write_all(file, self._recorder.encode(reports))
                flush(file)

"""What `fly` shows while it runs. A thread does it, so a terminal may block or close."""

import contextlib
import functools
from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from flightctl.cli.keys import Keys, owns_terminal
from flightctl.cli.terminal import emit, note
from flightctl.host.background import Background
from flightctl.host.tether import Report
from flightctl.runtime.announcer import WARM_UP_S
from flightctl.runtime.calls import Call, Status
from flightctl.runtime.setup import Setup
from flightctl.safety.events import Event

if TYPE_CHECKING:
    from flightctl.cli.view import View

QUEUED_JOBS = 1000
PATIENCE_S = 1.0


class Printer(Background[Callable[[], None]]):
    """Runs jobs that print. One that fails does not cost the others."""

    def __init__(self) -> None:
        super().__init__(_run_all, QUEUED_JOBS, PATIENCE_S)
        self._told: set[str] = set()

    def tell(self, text: str) -> None:
        self.put(lambda: note(text))

    def tell_once(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self.tell(text)


def _run_all(jobs: list[Callable[[], None]]) -> None:
    for job in jobs:
        with contextlib.suppress(OSError):
            job()


class Screen(Printer):
    def __init__(self, arguments: Namespace, setup: Setup) -> None:
        super().__init__()
        self._arguments, self._setup = arguments, setup
        self._live = not arguments.json and owns_terminal()
        self._keys = Keys(setup.settings)
        self._view: View | None = None
        self._passed: list[tuple[str, bool]] = []
        self.choices = self._keys.choices

    def __enter__(self) -> Self:
        super().__enter__()
        if self._live:
            self._keys.start()
            self.put(self._open_view)
        return self

    def __exit__(self, *_: object) -> None:
        self._keys.stop()
        self.put(lambda: self._view.close() if self._view else None)
        super().__exit__()

    def show(self, reports: list[Report]) -> None:
        for report in reports:
            if report.call.events:
                self.put(functools.partial(self._print_events, report.call))
            if report.status and not self._live:
                self._review(report.call, report.status)
            elif report.status and self._queue.qsize() < 2:  # No picture is worth a queue.
                self.put(functools.partial(self._draw, report))

    def _print_events(self, call: Call) -> None:
        for event in call.events:
            facts = {"time_s": round(call.now_s, 3), "event": event.name.lower()}
            emit(self._arguments, facts, f"{call.now_s:8.2f} s  {event.text}")

    def _review(self, call: Call, status: Status) -> None:
        checklist, had_passed = status.checklist, {ok for _, ok in self._passed} == {True}
        if had_passed and Event.STATE_SILENT.text in status.standing:
            return  # The rates are falling, and their remedy would mislead.
        passed = [(check.name, check.passed) for check in checklist]
        settled = call.now_s > WARM_UP_S or Event.READY in call.events
        if (settled and passed != self._passed) or Event.REFUSED in call.events:
            self._passed = passed
            lines = [
                f"  {'ok' if ok else 'FAILED':6}  {name}: {found}" for name, ok, found in checklist
            ]
            self.tell("\n".join(["Preflight:", *lines]))

    def _open_view(self) -> None:
        from flightctl.cli.view import View

        self._view = View(self._setup, self._arguments.maneuver)

    def _draw(self, report: Report) -> None:
        if self._view and report.status:
            self._view.draw(report.status)

"""The live view of `fly`, for a terminal."""

import sys

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from flightctl.cli.terminal import printable
from flightctl.runtime.calls import Status
from flightctl.runtime.setup import MENU, Setup

STYLES = {"ready": "green", "engaged": "cyan", "shadowing": "blue", "handing back": "yellow"}


class View:
    """It stays below what is printed meanwhile."""

    def __init__(self, setup: Setup, given: str) -> None:
        self._names = {"given": given}
        offered = "hover", *setup.figures, "given"
        self._menu = "   ".join(f"{key} {name}" for key, name in enumerate(MENU) if name in offered)
        self._rows: list[tuple[str, str, str]] = []
        console = Console(file=sys.stderr)
        shared = bool(sys.stdout) and sys.stdout.isatty()
        self._live = Live(console=console, auto_refresh=False, redirect_stdout=shared)
        self._live.start()
        self.close = self._live.stop

    def draw(self, status: Status) -> None:
        if (rows := self._rows_of(status)) == self._rows:
            return
        self._rows, table = rows, Table.grid(padding=(0, 2))
        table.add_row()
        for label, text, style in rows:
            table.add_row(Text(printable(label), "bold"), Text(printable(text), style))
        self._live.update(table, refresh=True)

    def _rows_of(self, status: Status) -> list[tuple[str, str, str]]:
        chosen = filter(None, (status.maneuver, status.next_maneuver))
        height, error = _metres(status.height_m, 1), _metres(status.error_m, 2)
        rows = [
            ("flightctl", status.phase.upper(), f"bold {STYLES.get(status.phase, 'red')}"),
            ("aircraft", f"{status.mode}   height {height}   error {error}", ""),
            ("sticks", "  ".join(map(str, status.sticks_us)) or "unknown", ""),
            ("state", f"{status.rate_hz:.0f} Hz, {1000 * status.lag_s:.0f} ms late", ""),
            ("manoeuvre", ", then ".join(self._names.get(name, name) for name in chosen), ""),
            ("keys", self._menu, "dim"),
        ]
        if status.error_m is None:  # In flight the checklist has passed, and is only in the way.
            rows += [
                (name, f"{'ok' if ok else 'FAILED':6}  {finding}", "green" if ok else "red")
                for name, ok, finding in status.checklist
            ]
        return rows + [("standing", text, "yellow") for text in status.standing]


def _metres(value_m: float | None, digits: int) -> str:
    return "-" if value_m is None else f"{value_m:.{digits}f} m"

"""Results on standard output, progress on standard error, and stopping on request."""

import contextlib
import json
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping


def printable(text: str) -> str:
    """Names from users and logs must not act on the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)


def emit(arguments: Namespace, facts: Mapping[str, object], *lines: str) -> None:
    print(json.dumps(facts) if arguments.json else printable("\n".join(lines)), flush=True)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def metres(value_m: float | None) -> str:
    return "not measured" if value_m is None else f"{value_m:.3f} m"


@contextlib.contextmanager
def progress(title: str, total: float) -> Iterator[Callable[[float], None]]:
    """A bar, where there is a terminal to draw it on."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task(title, total=total)
        yield lambda done: bar.update(task, completed=done)


@contextlib.contextmanager
def stop_signals() -> Iterator[Callable[[], bool]]:
    """Turns Ctrl-C, SIGTERM and a hang-up into a flag, so that work can end tidily."""
    caught: set[int] = set()
    numbers = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
    before = {number: signal.getsignal(number) for number in numbers}
    if before[signal.SIGHUP] == signal.SIG_IGN:  # Under nohup, losing the terminal is no request.
        del before[signal.SIGHUP]
    for number in before:
        signal.signal(number, lambda number, _: caught.add(number))
    try:
        yield lambda: bool(caught)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)

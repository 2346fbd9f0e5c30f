"""Results on standard output, progress on standard error, and stopping on request."""

import contextlib
import io
import json
import os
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
def stop_signals(on_stop: Callable[[], None] = lambda: None) -> Iterator[Callable[[], bool]]:
    """Turns Ctrl-C, Ctrl-\\, SIGTERM and a hang-up into a flag, so that work can end tidily."""
    caught: set[int] = set()

    def catch(number: int, _: object) -> None:
        caught.add(number)
        on_stop()

    numbers = [signal.SIGINT, signal.SIGQUIT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Under nohup, it is no request.
        numbers.append(signal.SIGHUP)
    with _handling(numbers, catch):
        yield lambda: bool(caught)


@contextlib.contextmanager
def unattended() -> Iterator[None]:
    """Ctrl-Z stops nothing, and a print that blocks or fails leaves nothing to flush at exit."""
    with (
        _handling([signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU], signal.SIG_IGN),
        contextlib.redirect_stdout(_unbuffered(sys.__stdout__)),
        contextlib.redirect_stderr(_unbuffered(sys.__stderr__)),
    ):
        yield


def _unbuffered(stream: io.TextIOWrapper | None) -> io.TextIOWrapper:
    """If the stream was closed from the start, its descriptor may now be the autopilot's port."""
    raw = io.FileIO(stream.fileno() if stream else os.devnull, "w", closefd=not stream)
    return io.TextIOWrapper(
        raw, stream.encoding if stream else None, "replace", line_buffering=True
    )


@contextlib.contextmanager
def _handling(numbers: list[signal.Signals], handler: "signal._HANDLER") -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)

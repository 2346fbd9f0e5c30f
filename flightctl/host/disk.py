"""The log on the disk: its name, its way to the medium, and its rotation."""

import contextlib
import itertools
import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, Generic, NamedTuple, Self

from flightctl.errors import InputError
from flightctl.host.background import Background, Item

SYNC_S = 0.3
QUEUED_ITEMS = 10_000  # Minutes of a stalled disk.
PATIENCE_S = 5.0
SHORTEST_LOG_S = 2.0  # Long enough to have heard whether the aircraft flies.
DATE, DATE_PATTERN = "-%Y%m%d-%H%M%S", r"-\d{8}-\d{6}(-\d+)?"


class Series(NamedTuple):
    """Where logs go. By default there is one, and none is ever deleted."""

    path: Path
    dated: bool = False  # Whether the date and time are added to the name.
    rotate_bytes: float | None = None
    keep_bytes: float | None = None

    def next_path(self) -> Path:
        path = self.path
        return path.with_stem(path.stem + time.strftime(DATE)) if self.dated else path

    def prune(self, current: Path) -> None:
        """Delete the oldest logs of this series, to leave room for the current one to fill."""
        if not (self.keep_bytes and self.rotate_bytes):
            return
        ours = re.compile(re.escape(self.path.stem) + DATE_PATTERN + re.escape(self.path.suffix))
        logs = [one for one in current.parent.iterdir() if ours.fullmatch(one.name)]
        room = self.keep_bytes - self.rotate_bytes
        for log in sorted(set(logs) - {current}, key=lambda one: -one.lstat().st_mtime_ns):
            room -= log.lstat().st_size
            if room < 0:
                log.unlink()


def create_log(path: Path) -> BinaryIO:
    """Open a new log. An earlier one stays as it is, and this one gets a number."""
    try:
        for number in itertools.count(2):
            if not path.is_file() or not path.stat().st_size:
                break
            stem = path.stem if number == 2 else path.stem.rpartition("-")[0]
            path = path.with_stem(f"{stem}-{number}")
        return path.open("ab", buffering=0)
    except OSError as error:
        cause = f"cannot write a log there ({error.strerror})"
        raise InputError(path, cause, "Choose another file") from None


def write_all(file: BinaryIO, data: bytes) -> None:
    while data:
        data = data[file.write(data) :]


def flush(file: BinaryIO) -> None:
    """Past every buffer, since a log often ends when the battery is pulled."""
    if os.path.isfile(file.name):  # A device or a pipe has nothing to flush to.
        os.fsync(file)


class Disk(Generic[Item]):
    """One thread writes at once, which survives a kill. Another flushes, for a power cut."""

    def __init__(self, series: Series, encode: Callable[[Item], bytes]) -> None:
        """`encode` runs on the writing thread, and may call `rotate`."""
        self._series, self._encode = series, encode
        self._file, self._size = create_log(series.next_path()), 0
        self._writer = Background(self._write, QUEUED_ITEMS, PATIENCE_S)
        self._flusher = Background[bool](self._flush, QUEUED_ITEMS, PATIENCE_S)
        self._closing = False
        self.put = self._writer.put

    def __enter__(self) -> Self:
        self._flusher.__enter__()
        self._writer.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.__exit__()
        self._closing = True
        self._flusher.__exit__()
        self._file.close()

    @property
    def path(self) -> Path:
        return Path(self._file.name)

    @property
    def error(self) -> OSError | None:
        return self._writer.error or self._flusher.error

    @property
    def is_due(self) -> bool:
        """Whether a new log should begin, as soon as the aircraft is not flying."""
        return bool(self._series.rotate_bytes and self._size >= self._series.rotate_bytes)

    def rotate(self) -> None:
        """If no new log can be made, the old one goes on."""
        self._size = 0
        with contextlib.suppress(InputError, OSError):
            old, self._file = self._file, create_log(self._series.next_path())
            with old:
                flush(old)

    def _write(self, items: list[Item]) -> None:
        for item in items:
            data = self._encode(item)
            if not self._size:
                with contextlib.suppress(OSError):
                    self._series.prune(self.path)
            self._size += len(data)
            write_all(self._file, data)
        self._flusher.put(True)

    def _flush(self, _: list[bool]) -> None:
        with contextlib.suppress(ValueError):  # Closed by a rotation, which flushed it.
            flush(self._file)
        if not self._closing:
            time.sleep(SYNC_S)

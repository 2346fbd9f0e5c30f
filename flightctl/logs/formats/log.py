"""What all formats have in common."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flightctl.arrays import Indices
from flightctl.logs.series import Series

Table = dict[str, NDArray[Any]]  # Each field of one message, and `time_s`.
CHUNK = 2**20  # Bytes that are searched at once, so that memory does not grow with the file.


class Loss(NamedTuple):
    """Bytes that belong to no whole record."""

    offset: int
    size: int


class Log(Mapping[str, Table]):
    """A table for each kind of message, decoded when it is asked for."""

    format: str
    counts: dict[str, int]  # Of the records of each message.
    losses: list[Loss]

    def __init__(self, path: Path, data: bytes) -> None:
        self.path, self.data = path, data
        self.warnings: list[str] = []

    def __iter__(self) -> Iterator[str]:
        return iter(self.counts)

    def __len__(self) -> int:
        return len(self.counts)

    def __contains__(self, name: object) -> bool:
        return name in self.counts

    def series(self, name: str, *fields: str, instance: str = "") -> Series:
        """Empty unless the message has all these fields. Of several `instance`s, the first."""
        table = self.get(name, {})
        columns = [table.get(field) for field in fields]
        found = [c for c in columns if c is not None and c.dtype.kind in "biuf" and c.ndim == 1]
        if not table or len(found) < len(fields):
            return Series(name, np.empty(0), np.empty((0, len(fields))))
        rows = table[instance] == 0 if instance in table else slice(None)
        with np.errstate(invalid="ignore"):  # A logged NaN is dropped later.
            return Series(name, table["time_s"][rows], np.stack(found, 1, dtype=float)[rows])

    @property
    def holes(self) -> list[Loss]:
        """The losses, but for an end that was cut off."""
        return [loss for loss in self.losses if loss.offset + loss.size < len(self.data)]

    def damage(self) -> list[str]:
        """What was lost or is in doubt, in words."""
        holes, lines = self.holes, []
        if holes:
            places = f"{len(holes):,} places, the first" if holes[1:] else "one place,"
            size = sum(loss.size for loss in holes)
            lines.append(f"{size:,} bytes are damaged in {places} at byte {holes[0].offset:,}.")
        if len(holes) < len(self.losses):
            size = self.losses[-1].size
            lines.append(f"The log is cut off: its last {size:,} bytes are no whole record.")
        return lines + self.warnings


def losses_between(starts: Indices, ends: Indices, size: int) -> list[Loss]:
    """What these records leave uncovered of a file."""
    afters, befores = np.append(0, ends), np.append(starts, size)
    gaps = np.flatnonzero(befores > afters)
    return list(map(Loss, afters[gaps].tolist(), (befores[gaps] - afters[gaps]).tolist()))


def offsets_of(data: bytes, octet: int) -> Indices:
    octets, chunks = np.frombuffer(data, np.uint8), range(0, len(data) + 1, CHUNK)
    return np.concatenate([at + np.flatnonzero(octets[at : at + CHUNK] == octet) for at in chunks])


def records_at(data: bytes, starts: Indices, layout: np.dtype[Any]) -> NDArray[Any]:
    """A record at each of these rising offsets. Zeros follow the end of the file."""
    size = layout.itemsize
    inside = starts.searchsorted(len(data) - size, "right")
    windows = np.ndarray(max(len(data) - size + 1, 0), f"V{size}", data, strides=(1,))
    records = windows[starts[:inside]]
    if tail := b"".join(data[at : at + size].ljust(size, b"\0") for at in starts[inside:]):
        records = np.append(records, np.frombuffer(tail, f"V{size}"))
    return records.view(layout)


def texts_of(column: NDArray[np.bytes_]) -> NDArray[np.str_]:
    """Each up to its first zero."""
    return np.array([text.split(b"\0")[0].decode(errors="replace") for text in column.tolist()])


def rows_by_key(keys: NDArray[Any]) -> dict[Any, Indices]:
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    groups = np.split(order, np.flatnonzero(ordered[1:] != ordered[:-1]) + 1)
    return {keys[rows[0]].item(): rows for rows in groups if len(rows)}

"""DataFlash files, binary or text. The layout is that of ArduPilot's LogStructure.h."""

import io
import re
from abc import abstractmethod
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flightctl.arrays import Array, Indices
from flightctl.logs.formats.log import (
    CHUNK,
    Log,
    Loss,
    Table,
    losses_between,
    records_at,
    rows_by_key,
    texts_of,
)

MAGIC = b"\xa3\x95"
HEADER = 3  # The magic, and the message's number.
ZEROED = 32  # So many zeros in a row are taken for damage.
FORMAT_ID, FORMAT_LENGTH = 128, 89
BINARY_FORMAT = re.compile(rb"\xa3\x95\x80(.)(.)([\w\0]{4})([a-zA-Z\0]{16})([ -~\0]{64})", re.S)
TEXT_FORMAT = re.compile(rb"FMT, ?\d+, ?\d+, ?(\w+), ?(\w+), ?([ -~]+)")

TEXTS = {"n": "S4", "N": "S16", "Z": "S64"}
HUNDREDTHS = {"c": "<i2", "C": "<u2", "e": "<i4", "E": "<u4"}
TYPES = {code: f"<{code}" for code in "bBhHiIqQfd"} | TEXTS | HUNDREDTHS
TYPES |= {"L": "<i4", "M": "u1", "g": "<f2", "a": "(32,)<i2"}
DIVISORS = dict.fromkeys(HUNDREDTHS, 100) | {"L": 10**7}


class Format(NamedTuple):
    name: str
    codes: str
    fields: list[str]

    @property
    def layout(self) -> np.dtype[np.void]:
        return np.dtype(",".join(["V3", *(TYPES[code] for code in self.codes)]))

    @property
    def clock(self) -> str | None:
        """The field with the autopilot's time. In old logs, a GPS's TimeMS is of its week."""
        old = "T" if self.name.startswith("GPS") else "TimeMS"
        return next((field for field in ("TimeUS", old) if field in self.fields), None)


class DataFlash(Log):
    format = "DataFlash"
    formats: dict[str, Format]

    def __getitem__(self, name: str) -> Table:
        offsets, table = self._decoded(name)
        if (clock := self.formats[name].clock) and table[clock].dtype.kind in "iuf":
            return {"time_s": table[clock] / (1e6 if clock == "TimeUS" else 1e3), **table}
        return {"time_s": np.interp(offsets, *self._marks), **table}

    @abstractmethod
    def _decoded(self, name: str) -> tuple[Indices, Table]:
        """Where each record lies in the file, and the fields."""

    @cached_property
    def _marks(self) -> tuple[Indices, Array]:
        """Offsets and their times, for the records of old logs that bear none."""
        for name in sorted(self, key=self.counts.__getitem__, reverse=True):
            if clock := self.formats[name].clock:
                offsets, table = self._decoded(name)
                if len(offsets) and table[clock].dtype.kind in "iuf":
                    return offsets, table[clock] / (1e6 if clock == "TimeUS" else 1e3)
        offsets, gps = self._decoded("GPS") if "GPS" in self else (np.zeros(1, np.intp), {})
        week_ms = gps.get("Time", np.zeros(len(offsets)))
        if week_ms.dtype.kind not in "iuf" or not (known := week_ms > 0).any():
            return np.zeros(1, np.intp), np.zeros(1)
        return offsets[known], (week_ms[known] - week_ms[known].min()) / 1e3


class BinaryDataFlash(DataFlash):
    def __init__(self, path: Path, data: bytes) -> None:
        super().__init__(path, data)
        formats, lengths = {}, np.zeros(256, np.uint8)
        for number, length, *texts in dict.fromkeys(BINARY_FORMAT.findall(data)):
            form = _format(*texts)
            if form and form.layout.itemsize == length[0] and number[0] not in formats:
                formats[number[0]], lengths[number[0]] = form, length[0]
        lengths[FORMAT_ID] = FORMAT_LENGTH
        starts = _record_starts(data, lengths)
        numbers = np.frombuffer(data, np.uint8)[starts + 2]
        self.losses = losses_between(starts, starts + lengths[numbers], len(data))
        found = [(formats[n], rows) for n, rows in rows_by_key(numbers).items() if n in formats]
        self.formats = {form.name: form for form, _ in found}
        self.starts = {form.name: starts[rows] for form, rows in found}
        self.counts = {name: len(starts) for name, starts in self.starts.items()}

    def _decoded(self, name: str) -> tuple[Indices, Table]:
        starts, form = self.starts[name], self.formats[name]
        records, table = records_at(self.data, starts, form.layout), {}
        for place, (field, code) in enumerate(zip(form.fields, form.codes, strict=True), 1):
            column = records[f"f{place}"]
            scaled = column / DIVISORS[code] if code in DIVISORS else column
            table[field] = texts_of(column) if code in TEXTS else scaled
        return starts, table


class TextDataFlash(DataFlash):
    """Its numbers are already scaled."""

    def __init__(self, path: Path, data: bytes) -> None:
        super().__init__(path, data)
        formats = {f.name: f for texts in TEXT_FORMAT.findall(data) if (f := _format(*texts))}
        ends = _offsets_of(data, ord("\n")) + 1
        starts = np.append(0, ends)[:-1]
        damaged = np.zeros(len(ends) + 1, bool)
        damaged[ends.searchsorted(_offsets_of(data, 0), "right")] = True
        starts, ends = starts[~damaged[:-1]], ends[~damaged[:-1]]
        self.losses = losses_between(starts, ends, len(data))
        heads = records_at(data, starts, np.dtype("V8")).view(np.uint8).reshape(-1, 8)
        heads[np.logical_or.accumulate(heads == ord(","), axis=1)] = 0
        self._lines = {}
        for key, rows in rows_by_key(heads.view("<u8").ravel()).items():
            if (name := key.to_bytes(8, "little").rstrip(b"\0").decode("latin-1")) in formats:
                self._lines[name] = starts[rows], ends[rows]
        self.formats = formats
        self.counts = {name: len(starts) for name, (starts, _) in self._lines.items()}

    def _decoded(self, name: str) -> tuple[Indices, Table]:
        (starts, ends), form, data = self._lines[name], self.formats[name], self.data
        firsts = (starts + len(name) + 1).tolist()
        lines = [data[first:end] for first, end in zip(firsts, ends.tolist(), strict=True)]
        if {*form.codes}.isdisjoint({*TEXTS, "M"}) and lines[0].strip():
            with suppress(ValueError):  # Some line is damaged.
                numbers = np.loadtxt(io.BytesIO(b"".join(lines)), delimiter=",", ndmin=2)
                if numbers.shape == (len(lines), len(form.fields)):
                    return starts, dict(zip(form.fields, numbers.T, strict=True))
        rows = {}
        for row, line in enumerate(lines):
            try:
                rows[row] = _parsed(line.decode(errors="replace"), form)
            except ValueError:
                self.losses.append(Loss(int(starts[row]), int(ends[row] - starts[row])))
        self.losses = sorted({*self.losses})
        columns = zip(*rows.values(), strict=True) if rows else [()] * len(form.fields)
        return starts[[*rows]], dict(zip(form.fields, map(np.array, columns), strict=True))


def _format(*texts: bytes) -> Format | None:
    name, codes, fields = (text.split(b"\0")[0].decode() for text in texts)
    form = Format(name, codes, fields.replace(" ", "").split(","))
    return form if len(form.fields) == len(codes) and {*codes} <= TYPES.keys() else None


def _offsets_of(data: bytes, octet: int) -> Indices:
    octets, chunks = np.frombuffer(data, np.uint8), range(0, len(data) + 1, CHUNK)
    return np.concatenate([at + np.flatnonzero(octets[at : at + CHUNK] == octet) for at in chunks])


def _record_starts(data: bytes, lengths: NDArray[Any]) -> Indices:
    """Records have no checksum. One is whole if the next begins where it ends, or the file ends.

    Zeros may follow it too, unless they reach into it.
    """
    octets = np.frombuffer(data, np.uint8)
    starts = _offsets_of(data, MAGIC[0])
    starts = starts[starts + HEADER <= len(data)]
    starts = starts[(octets[starts + 1] == MAGIC[1]) & (lengths[octets[starts + 2]] > 0)]
    ends = starts + lengths[octets[starts + 2]]
    first, second = octets.take(ends, mode="clip"), octets.take(ends + 1, mode="clip")
    whole = (first == MAGIC[0]) & (second == MAGIC[1]) | (ends > len(data) - len(MAGIC))
    for row in np.flatnonzero((first == 0) & ~whole):
        whole[row] = data[ends[row] - 1] and not any(data[ends[row] : ends[row] + ZEROED])
    whole &= ends <= len(data)
    starts, ends = starts[whole], ends[whole]
    # The magic also turns up by chance: within a record, and with no record ending at it.
    within = 1 + np.flatnonzero(starts[1:] < np.maximum.accumulate(ends)[:-1])
    return np.delete(starts, within[~np.isin(starts[within], ends[within - 1], kind="sort")])


def _parsed(line: str, form: Format) -> list[float | str]:
    cells = line.split(",", len(form.codes) - 1)
    # Ground stations write a mode by its name.
    return [
        cell.strip()[:64] if code in TEXTS or code == "M" else float(cell)
        for cell, code in zip(cells, form.codes, strict=True)
    ]

"""DataFlash files. The layout is that of ArduPilot's LogStructure.h."""

import re
from abc import abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flightctl.arrays import Array, Indices
from flightctl.logs.formats.log import (
    Log,
    Table,
    losses_between,
    offsets_of,
    records_at,
    rows_by_key,
    texts_of,
)

MAGIC = b"\xa3\x95"
HEADER = 3  # The magic, and the message's number.
ZEROED = 32  # So many zeros in a row are taken for damage.
FORMAT_ID, FORMAT_LENGTH = 128, 89
BINARY_FORMAT = re.compile(rb"\xa3\x95\x80(.)(.)([\w\0]{4})([a-zA-Z\0]{16})([ -~\0]{64})", re.S)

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
        time_s = self._stamps_s(name, table)
        return {"time_s": np.interp(offsets, *self._marks) if time_s is None else time_s, **table}

    @abstractmethod
    def _decoded(self, name: str) -> tuple[Indices, Table]:
        """Where each record lies in the file, and the fields."""

    def _stamps_s(self, name: str, table: Table) -> Array | None:
        if (clock := self.formats[name].clock) and table[clock].dtype.kind in "iuf":
            return table[clock] / (1e6 if clock == "TimeUS" else 1e3)
        return None

    @cached_property
    def _marks(self) -> tuple[Indices, Array]:
        """Offsets and their times, for the records of old logs that bear none."""
        for name in sorted(self, key=self.counts.__getitem__, reverse=True):
            if self.formats[name].clock:
                offsets, table = self._decoded(name)
                if len(offsets) and (time_s := self._stamps_s(name, table)) is not None:
                    return offsets, time_s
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
            form = format_of(*texts)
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


def format_of(*texts: bytes) -> Format | None:
    name, codes, fields = (text.split(b"\0")[0].decode() for text in texts)
    form = Format(name, codes, fields.replace(" ", "").split(","))
    return form if len(form.fields) == len(codes) and {*codes} <= TYPES.keys() else None


def _record_starts(data: bytes, lengths: NDArray[Any]) -> Indices:
    """Records have no checksum. One is whole if the next begins where it ends, or the file ends.

    Zeros may follow it too, unless they reach into it.
    """
    octets = np.frombuffer(data, np.uint8)
    starts = offsets_of(data, MAGIC[0])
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

"""DataFlash files, binary or text, as tables. The layout is that of ArduPilot's LogStructure.h."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from flightctl.arrays import Indices

Records = dict[str, NDArray[Any]]  # Each field of one message, as floats or as text.

MAGIC = b"\xa3\x95"
HEADER = 3  # The magic, and the message's number.
FORMAT_ID, FORMAT_LENGTH = 128, 89
BINARY_FORMAT = re.compile(rb"\xa3\x95\x80(.)(.)([\w\0]{4})([a-zA-Z\0]{16})([ -~\0]{64})", re.S)
TEXT_FORMAT = re.compile(rb"\nFMT, ?\d+, ?\d+, ?(\w+), ?(\w+), ?([ -~]+)")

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


def binary_records(data: bytes, wanted: Collection[str]) -> dict[str, Records]:
    """Every whole record of the wanted messages, wherever the file is cut or damaged."""
    formats, lengths = {}, np.zeros(256, int)
    for number, length, *texts in dict.fromkeys(BINARY_FORMAT.findall(data)):
        form = _format(*texts)
        if form and form.layout.itemsize == length[0] and number[0] not in formats:
            formats[number[0]], lengths[number[0]] = form, length[0]
    lengths[FORMAT_ID] = FORMAT_LENGTH
    octets = np.frombuffer(data, np.uint8)
    starts = _record_starts(octets, lengths)
    numbers = octets[starts + 2]
    return {
        form.name: _unpacked(octets, starts[numbers == number], form)
        for number, form in formats.items()
        if form.name in wanted and number in numbers
    }


def text_records(data: bytes, wanted: Collection[str]) -> dict[str, Records]:
    """The same from text, whose numbers are already scaled."""
    data = b"\n" + data
    formats = {form.name: form for texts in TEXT_FORMAT.findall(data) if (form := _format(*texts))}
    tables = {}
    for name in formats.keys() & wanted:
        form, rows = formats[name], []
        # The look-ahead leaves out a last line that was cut.
        for line in re.findall(rb"\n%b,(.*)(?=\n)" % name.encode(), data):
            with suppress(ValueError):  # A damaged line.
                rows.append(_parsed(line.decode(errors="replace"), form))
        if rows:
            tables[name] = dict(
                zip(form.fields, map(np.array, zip(*rows, strict=True)), strict=True)
            )
    return tables


def _format(*texts: bytes) -> Format | None:
    name, codes, fields = (text.split(b"\0")[0].decode() for text in texts)
    form = Format(name, codes, fields.replace(" ", "").split(","))
    return form if len(form.fields) == len(codes) and {*codes} <= TYPES.keys() else None


def _record_starts(octets: NDArray[np.uint8], lengths: Indices) -> Indices:
    """Records have no checksum. One is whole if the next begins where it ends, or the file ends."""
    firsts = np.flatnonzero(octets[:-2] == MAGIC[0])
    starts = firsts[octets[firsts + 1] == MAGIC[1]]
    ends = starts + lengths[octets[starts + 2]]
    last = (ends <= len(octets)) & (ends > len(octets) - HEADER)
    whole = (ends > starts) & (np.isin(ends, starts, kind="table") | last)
    starts, ends = starts[whole], ends[whole]
    # The magic also turns up by chance: within a record, and with no record ending at it.
    within = starts < np.maximum.accumulate(np.concatenate([[0], ends]))[:-1]
    kept: Indices = starts[~within | np.isin(starts, ends, kind="table")]
    return kept


def _unpacked(octets: NDArray[np.uint8], starts: Indices, form: Format) -> Records:
    rows = sliding_window_view(octets, form.layout.itemsize)[starts].view(form.layout).ravel()
    records: Records = {}
    for place, (field, code) in enumerate(zip(form.fields, form.codes, strict=True), 1):
        column = rows[f"f{place}"]
        if code in TEXTS:
            texts = [text.split(b"\0")[0].decode(errors="replace") for text in column]
            records[field] = np.array(texts)
        else:
            with np.errstate(invalid="ignore"):  # A logged NaN is dropped later.
                records[field] = column.astype(float) / DIVISORS.get(code, 1)
    return records


def _parsed(line: str, form: Format) -> list[float | str]:
    cells = line.split(",", len(form.codes) - 1)
    # Ground stations write a mode by its name.
    return [
        cell.strip()[:64] if code in TEXTS or code == "M" else float(cell)
        for cell, code in zip(cells, form.codes, strict=True)
    ]

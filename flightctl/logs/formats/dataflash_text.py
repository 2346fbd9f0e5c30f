"""DataFlash as ground stations convert it to text, with its numbers already scaled."""

import io
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from flightctl.arrays import Indices
from flightctl.logs.formats.dataflash import TEXTS, DataFlash, Format, format_of
from flightctl.logs.formats.log import (
    Loss,
    Table,
    losses_between,
    offsets_of,
    records_at,
    rows_by_key,
)

TEXT_FORMAT = re.compile(rb"FMT, ?\d+, ?\d+, ?(\w+), ?(\w+), ?([ -~]+)")


class TextDataFlash(DataFlash):
    def __init__(self, path: Path, data: bytes) -> None:
        super().__init__(path, data)
        formats = {f.name: f for texts in TEXT_FORMAT.findall(data) if (f := format_of(*texts))}
        ends = offsets_of(data, ord("\n")) + 1
        starts = np.append(0, ends)[:-1]
        damaged = np.zeros(len(ends) + 1, bool)
        damaged[ends.searchsorted(offsets_of(data, 0), "right")] = True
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


def _parsed(line: str, form: Format) -> list[float | str]:
    cells = line.split(",", len(form.codes) - 1)
    # Ground stations write a mode by its name.
    return [
        cell.strip()[:64] if code in TEXTS or code == "M" else float(cell)
        for cell, code in zip(cells, form.codes, strict=True)
    ]

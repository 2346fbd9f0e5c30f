"""CSV logs, as one table in our columns and units. The settings may rename and convert them."""

import re
from array import array
from pathlib import Path

import numpy as np

from flightctl.errors import InputError
from flightctl.logs.columns import COLUMNS, LABELS, UNITS, Unit
from flightctl.logs.formats.csv_text import find_layout, read_table
from flightctl.logs.formats.log import Log, Loss, Table
from flightctl.settings import Column

NAME = "rows"
MOST_ROWS = 1_000_000


class CsvLog(Log):
    format = "CSV"

    def __init__(self, path: Path, data: bytes, mapping: dict[str, Column]) -> None:
        super().__init__(path, data)
        if max(data.count(b"\n"), data.count(b"\r")) > MOST_ROWS:
            raise InputError(path, f"it has over {MOST_ROWS:,} lines", "Give a shorter log")
        zeroed = re.finditer(rb"(?m)^[^\n\0]*\0.*", data) if b"\0" in data else ()
        self.losses = [Loss(line.start(), len(line[0])) for line in zeroed]
        if self.losses:
            data = b"\n".join(b"" if b"\0" in line else line for line in data.split(b"\n"))
        columns = {key: mapping.get(key, Column()) for key in COLUMNS}
        names = {key: column.name or key for key, column in columns.items()}
        layout = find_layout(path, data, [*names.values()])
        self.missing = [name for name in names.values() if not layout.has(name)]
        keys = [key for key, name in names.items() if name not in self.missing]
        labels = LABELS if all(map(layout.has, LABELS)) else ()
        cells, codes = array("d"), dict[tuple[str, ...], int]()
        rows = read_table(path, data, layout, [names[key] for key in keys], labels)
        for line, numbers, texts in rows:
            if numbers is None:
                kept = max(map(self.data.rstrip().rfind, b"\r\n")) + 1
                self.losses.append(Loss(kept, len(self.data) - kept))
            else:
                cells.extend([line, codes.setdefault(texts, len(codes)), *numbers])
        lines, chosen, *values = np.frombuffer(cells).reshape(-1, 2 + len(keys)).T
        self._table: Table = {"time_s": np.full(len(lines), np.nan)}
        for key, one in zip(keys, values, strict=True):
            column = columns[key]
            size, zero = UNITS[key].get(column.unit, Unit(1))
            with np.errstate(over="ignore"):  # An absurd value is dropped later.
                self._table[key] = (one - zero) * size * column.scale + column.offset
        for place, label in enumerate(labels):
            self._table[label] = np.array([one[place] for one in codes])[chosen.astype(int)]
        self.lines = lines  # The number of each row's.
        self.counts = {NAME: len(lines)}

    def __getitem__(self, name: str) -> Table:
        return {NAME: self._table}[name]

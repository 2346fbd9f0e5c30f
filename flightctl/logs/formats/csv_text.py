"""Named columns of numbers, from CSV as people and spreadsheets save it."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from flightctl.errors import InputError

DELIMITERS = ",;\t| "
HEADER_WITHIN_LINES, LONGEST_HEADER = 100, 100_000
ABSENT = {"", "na", "n/a", "#n/a", "null", "none"}  # As R, spreadsheets and scripts write it.
DAMAGE_REMEDY = "Correct or delete that line"


class Layout(NamedTuple):
    header_line: int
    delimiter: str
    header: list[str]

    def has(self, name: str) -> bool:
        return _key(name) in self.header


def read_table(
    path: Path, data: bytes, layout: Layout, names: Sequence[str], labels: Sequence[str]
) -> Iterator[tuple[int, list[float] | None, tuple[str, ...]]]:
    """Each row's line number, its numbers in the order of `names`, and its texts by `labels`.

    An absent number is NaN. If the file was cut off in its last row, that has None for numbers.
    """
    text, (skipped, delimiter, header) = _text(data), layout
    places, label_places = _places(path, header, names), _places(path, header, labels)
    reader = csv.reader(islice(text, skipped, None), delimiter=delimiter, skipinitialspace=True)
    marks: dict[str, int] = {}  # The first line with each decimal mark.
    try:
        for cells in reader:
            line = skipped + reader.line_num
            if not any(map(str.strip, cells)) or cells[0].startswith("#"):
                continue
            if len(cells) < len(header) and not any(map(str.strip, text)):
                yield line, None, ()
                return
            _check_width(path, line, cells, len(header))
            wanted = [cells[place] for place in places]
            _check_marks(path, line, "".join(wanted), marks)
            texts = tuple(cells[place].strip()[:32] for place in label_places)
            yield line, _numbers(path, line, wanted, names), texts
    except csv.Error as error:
        cause = f"line {skipped + reader.line_num} is not CSV ({error})"
        raise InputError(path, cause, DAMAGE_REMEDY) from None


def _key(name: str) -> str:
    """A name without its case and punctuation, so that "Time (s)" is time_s."""
    return "_".join(re.findall(r"[^\W_]+", name.casefold()))


def _text(data: bytes) -> io.TextIOWrapper:
    """Numbers are ASCII, so a title or a remark in another encoding does no harm."""
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="replace")


def find_layout(path: Path, data: bytes, names: Sequence[str]) -> Layout:
    """The line and the delimiter that show most of the names, and that line's cells."""
    keys = set(map(_key, names))
    candidates = [
        (number, delimiter, list(map(_key, cells)))
        for number, line in enumerate(islice(_text(data), HEADER_WITHIN_LINES), 1)
        for delimiter in DELIMITERS
        for cells in csv.reader([line[:LONGEST_HEADER]], delimiter=delimiter, skipinitialspace=True)
    ]
    best = max(candidates, key=lambda one: len(keys & {*one[2]}), default=(0, "", []))
    number, delimiter, header = best
    if not keys & {*header}:
        cause = f"this is text, but no flight log: no row names columns such as {names[0]}"
        remedy = "Give a .tlog, .bin, .log or .ulg, or name a CSV's columns under [csv.columns]"
        raise InputError(path, cause, f"{remedy} in the --config file")
    while not header[-1]:
        header.pop()
    return Layout(number, delimiter, header)


def _places(path: Path, header: list[str], names: Sequence[str]) -> list[int]:
    if twice := [name for name in names if header.count(_key(name)) > 1]:
        raise InputError(path, f"it has several columns named {twice[0]}", "Rename all but one")
    return [header.index(_key(name)) for name in names]


def _check_width(path: Path, line: int, cells: list[str], width: int) -> None:
    if len(cells) < width or any(map(str.strip, cells[width:])):
        cause = f"line {line} has {len(cells)} cells, but the header has {width}"
        remedy = f"{DAMAGE_REMEDY}. Decimal commas need semicolons between the cells"
        raise InputError(path, cause, remedy)


def _check_marks(path: Path, line: int, numbers: str, marks: dict[str, int]) -> None:
    """Where both marks occur, one of them may group thousands."""
    for mark in ".,":
        if mark in numbers:
            marks.setdefault(mark, line)
    if len(marks) > 1:
        cause = f"its numbers hold points (line {marks['.']}) and commas (line {marks[',']})"
        raise InputError(path, cause, "Save it with one decimal mark and no thousands separator")


def _numbers(path: Path, line: int, cells: list[str], names: Sequence[str]) -> list[float]:
    numbers = []
    for cell, name in zip(cells, names, strict=True):
        try:
            numbers.append(float(cell.replace(",", ".") or math.nan))
        except ValueError:
            if cell.strip().lower() not in ABSENT:
                cause = f"line {line} has {cell[:40]!r} for {name}, which is not a number"
                raise InputError(path, cause, DAMAGE_REMEDY) from None
            numbers.append(math.nan)
    return numbers

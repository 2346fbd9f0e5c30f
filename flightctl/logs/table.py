"""Named columns of numbers, from CSV as people and spreadsheets save it."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from flightctl.errors import InputError
from flightctl.logs.suitability import listed

DELIMITERS = ",;\t| "
HEADER_WITHIN_LINES, LONGEST_HEADER = 100, 100_000
DAMAGE_REMEDY = "Correct or delete that line"


def read_table(path: Path, data: bytes, names: Sequence[str]) -> Iterator[tuple[int, list[float]]]:
    """Each row's line number, and its numbers in the order of `names`. An empty cell is NaN."""
    # Numbers are ASCII, so a title or a remark in another encoding does no harm.
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="replace")
    skipped, delimiter, header = _find_header(path, list(islice(text, HEADER_WITHIN_LINES)), names)
    places = _places(path, header, names)
    text.seek(0)
    reader = csv.reader(islice(text, skipped, None), delimiter=delimiter, skipinitialspace=True)
    marks: dict[str, int] = {}  # The first line with each decimal mark.
    try:
        for cells in reader:
            line = skipped + reader.line_num
            if not any(map(str.strip, cells)) or cells[0].startswith("#"):
                continue
            if len(cells) < len(header) and not any(map(str.strip, text)):
                return  # The file was cut off in its last row.
            _check_width(path, line, cells, len(header))
            wanted = [cells[place] for place in places]
            _check_marks(path, line, "".join(wanted), marks)
            yield line, _numbers(path, line, wanted, names)
    except csv.Error as error:
        cause = f"line {skipped + reader.line_num} is not CSV ({error})"
        raise InputError(path, cause, DAMAGE_REMEDY) from None


def _key(name: str) -> str:
    """A name without its case and punctuation, so that "Time (s)" is time_s."""
    return "_".join(re.findall(r"[^\W_]+", name.casefold()))


def _find_header(path: Path, lines: list[str], names: Sequence[str]) -> tuple[int, str, list[str]]:
    """The line and the delimiter that show most of the names, and that line's cells."""
    keys = set(map(_key, names))
    candidates = [
        (number, delimiter, list(map(_key, cells)))
        for number, line in enumerate(lines, 1)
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
    return number, delimiter, header


def _places(path: Path, header: list[str], names: Sequence[str]) -> list[int]:
    if missing := [name for name in names if _key(name) not in header]:
        remedy = "Add each, or give its name and unit under [csv.columns] in the --config file"
        raise InputError(path, f"it has no column {listed(missing, 'or')}", remedy)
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
            numbers.append(float(cell.replace(",", ".").strip() or math.nan))
        except ValueError:
            cause = f"line {line} has {cell[:40]!r} for {name}, which is not a number"
            raise InputError(path, cause, DAMAGE_REMEDY) from None
    return numbers

"""A log as one CSV table, which `learn` reads back."""

import csv
import io
import re

import msgspec
import numpy as np

from flightctl.arrays import Array, Indices
from flightctl.logs.card import too_slow
from flightctl.logs.columns import LABELS, STATE
from flightctl.logs.formats.log import Table
from flightctl.logs.overview import Overview
from flightctl.logs.series import Series, rows_within, wrapped_rad
from flightctl.logs.sources import GROUPS

SAME_S = 0.012  # Samples that are so near share a row.
BATCH = 2**13
FORMULA = re.compile(r"(?=\s*[=+\-@])")


def flight_table(overview: Overview) -> Table:
    """A row for each sample of the body rates, and for any other sample that falls between rows."""
    groups, time_s = overview.groups, np.empty(0)
    for name in "body rates", *groups:
        if series := groups.get(name):
            alone = np.ones(len(series.time_s), bool)
            if len(time_s):
                alone = np.abs(time_s[_nearest(time_s, series.time_s)] - series.time_s) > SAME_S
            time_s = np.union1d(time_s, series.time_s[alone])
    table: Table = {"time_s": time_s}
    for name, columns in GROUPS.items():
        if name in groups:
            table |= zip(columns, _placed(groups[name], time_s, columns).T, strict=True)
        elif name in STATE:
            table |= dict.fromkeys(columns, np.full(len(time_s), np.nan))
    if len((calls := overview.log.series("calls", "now_s").cleaned()).time_s):
        table["report_time_s"] = calls.at(time_s)[:, 0]
    modes, flying = np.full(len(time_s), "", object), np.zeros(len(time_s), int)
    for phase in overview.phases:
        rows = rows_within(time_s, phase.start_s, phase.end_s)
        modes[rows], flying[rows] = re.sub(r"[^\w .]", "", phase.mode), phase.flying
    labels = modes, flying, np.full(len(time_s), overview.autopilot, object)
    return table | dict(zip(LABELS, labels, strict=True))


def flight_csv(table: Table) -> bytes:
    """Of numbers and plain words. JSON's encoder writes them ten times as fast as `csv`."""
    lines = [",".join(table).encode()]
    for at in range(0, len(table["time_s"]), BATCH):
        parts = (column[at : at + BATCH] for column in table.values())
        columns = [(one.round(7) if one.dtype == float else one).tolist() for one in parts]
        text = msgspec.json.encode([*zip(*columns, strict=True)])[2:-2]
        lines.append(text.replace(b"],[", b"\n").replace(b"null", b"").replace(b'"', b""))
    return b"\n".join([*lines, b""])


def message_csv(table: Table) -> bytes:
    """Every field as it was logged."""
    flat: Table = {}
    for name, column in table.items():
        many = {f"{name}[{i}]": one for i, one in enumerate(column.T)} if column.ndim > 1 else None
        flat |= many or {name: column}
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_inert, flat))
    for at in range(0, len(flat["time_s"]), BATCH):
        columns = (map(_inert, column[at : at + BATCH].tolist()) for column in flat.values())
        writer.writerows(zip(*columns, strict=True))
    return text.getvalue().encode()


def _inert(cell: object) -> object:
    """A text that a spreadsheet would run gets a leading quote."""
    return "'" + cell if isinstance(cell, str) and FORMULA.match(cell) else cell


def _nearest(among_s: Array, time_s: Array) -> Indices:
    return np.searchsorted((among_s[1:] + among_s[:-1]) / 2, time_s)


def _placed(series: Series, time_s: Array, columns: tuple[str, ...]) -> Array:
    """A stream that is fast enough to learn from is interpolated. A slower one must not seem so."""
    values = np.full((len(time_s), len(columns)), np.nan)
    values[_nearest(time_s, series.time_s)] = series.values
    if len(series.time_s) < 2 or too_slow(1 / series.period_s) or columns[0].endswith("_us"):
        return values
    before = (series.time_s.searchsorted(time_s, "right") - 1).clip(0, len(series.time_s) - 2)
    step_s = np.diff(series.time_s)[before]
    shares = (time_s - series.time_s[before]) / step_s
    rows = (step_s < 1.5 * series.period_s) & (shares >= 0) & (shares < 1)
    changes = np.diff(series.values, axis=0)[before[rows]]
    angles = [name.endswith("_rad") for name in columns]
    changes[:, angles] = wrapped_rad(changes[:, angles])
    values[rows] = series.values[before[rows]] + shares[rows, None] * changes
    return values

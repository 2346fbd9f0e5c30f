"""Telemetry logs, in MAVLink 1 or 2, and bytes saved straight from a link."""

import itertools
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.arrays import Array, Indices
from flightctl.errors import InputError
from flightctl.link import ardupilot
from flightctl.link.framer import V1_HEADER, V2, V2_HEADER, Frame
from flightctl.link.messages import AUTOPILOT_COMPONENT
from flightctl.logs.formats.frames import STAMP, find_frames, frame_losses
from flightctl.logs.formats.log import Log, Table, records_at, rows_by_key, texts_of

REBOOT_GAP_S = 10.0
SILENCE_S, LONGEST_SILENCE_S = 0.1, 86_400.0
BATCH = 2**14


class Tlog(Log):
    """The autopilot's messages have their own names, and others' such as HEARTBEAT@255.190."""

    format = "tlog"

    def __init__(self, path: Path, data: bytes, system: int) -> None:
        super().__init__(path, data)
        self.index, self._stamp = index, _ = find_frames(data)
        self.losses, foreign = frame_losses(data, index, self._stamp)
        if foreign:
            self.warnings.append(f"Messages of another MAVLink dialect are left out: {foreign:,}.")
        self.system = _autopilot(path, index["system"], index["component"], system)
        senders = index["system"].astype(np.uint32) << 8 | index["component"]
        self._rows: dict[str, Indices] = {}
        for key, rows in rows_by_key(senders << 16 | index["id"]).items():
            name, sender = mavlink.mavlink_map[key % 2**16].msgname, divmod(key >> 16, 256)
            own = sender == (self.system, AUTOPILOT_COMPONENT)
            self._rows[name if own else "{}@{}.{}".format(name, *sender)] = rows
        self.counts = {name: len(rows) for name, rows in self._rows.items()}
        self.time_s = self._autopilots_clock()  # Of each frame.

    def __getitem__(self, name: str) -> Table:
        rows = self._rows[name]
        layout = _layout(int(self.index["id"][rows[0]]))
        payloads = self.payloads(rows, layout)
        columns = ((field, payloads[field]) for field in layout.names or ())
        fields = {field: texts_of(c) if c.dtype.kind == "S" else c for field, c in columns}
        return {"time_s": self.time_s[rows], **fields}

    def rows(self, *names: str) -> Indices:
        """Where these messages stand in the index."""
        found = [self._rows[name] for name in names if name in self._rows]
        return np.sort(np.concatenate([np.empty(0, np.intp), *found]), kind="stable")

    def payloads(self, rows: Indices, layout: np.dtype[Any]) -> NDArray[Any]:
        starts, octets = self.index["start"][rows], np.frombuffer(self.data, np.uint8)
        headers = np.where(octets[starts] == V2, V2_HEADER, V1_HEADER)
        payloads = records_at(self.data, starts + headers, layout)
        # MAVLink 2 leaves out the zeros at the end.
        table, lengths = payloads.view(np.uint8).reshape(-1, layout.itemsize), octets[starts + 1]
        if (shortest := lengths.min(initial=255)) < layout.itemsize:
            columns = np.arange(shortest, layout.itemsize, dtype=np.uint8)
            table[:, shortest:] *= columns < lengths[:, None]
        return payloads

    def frames(self, rows: Indices) -> Iterator[Frame]:
        batches = (rows[at : at + BATCH] for at in range(0, len(rows), BATCH))
        return itertools.chain.from_iterable(map(self._frames, batches))

    def _frames(self, rows: Indices) -> Iterator[Frame]:
        data, index = self.data, self.index[rows]
        starts, sizes, *headers = (index[field].tolist() for field in index.dtype.names or ())
        pieces = [data[start : start + size] for start, size in zip(starts, sizes, strict=True)]
        return map(Frame, *headers, pieces)

    def logged_s(self) -> Array:
        """When each frame was logged, as a Unix time by the logger's clock; 0 if not known."""
        if not self._stamp:
            return np.zeros(len(self.index))
        starts = (self.index["start"] - STAMP).clip(0)
        logged_s: Array = records_at(self.data, starts, np.dtype(">u8")) / 1e6
        return logged_s

    def _autopilots_clock(self) -> Array:
        """Runs on through a wrap, and leaves a gap at a reboot. A logger's clock may be wrong."""
        rows = self.rows(*(mavlink.mavlink_map[one].msgname for one in ardupilot.STREAMS))
        logged_s = self.logged_s()
        if not len(rows):
            return logged_s - (logged_s[0] if len(logged_s) else 0.0)
        stamps_ms = self.payloads(rows, np.dtype("<u4")).astype(int)
        steps_s = ((np.diff(stamps_ms) + 2**31) % 2**32 - 2**31) / 1000
        steps_s[steps_s < -1.0] = REBOOT_GAP_S
        marks_s = (stamps_ms[0] / 1000 + np.append(0.0, np.cumsum(steps_s))).round(3)
        # A frame without a stamp takes the one before it, plus the logger's time in a silence.
        shares = np.diff(rows[1:], prepend=0, append=len(logged_s))
        logged_s -= np.repeat(logged_s[rows], shares)
        logged_s[(np.abs(logged_s) < SILENCE_S) | (np.abs(logged_s) > LONGEST_SILENCE_S)] = 0.0
        np.minimum(logged_s, np.repeat(np.append(steps_s.clip(0), np.inf), shares), out=logged_s)
        logged_s[rows[0] :].clip(0, out=logged_s[rows[0] :])
        logged_s += np.repeat(marks_s, shares)
        return logged_s


def _autopilot(path: Path, systems: NDArray[Any], components: NDArray[Any], wanted: int) -> int:
    senders = np.flatnonzero(np.bincount(systems[components == AUTOPILOT_COMPONENT])).tolist()
    if wanted in senders or not senders:
        return wanted
    if len(senders) > 1:
        cause = f"it holds the systems {senders}, but not {wanted}"
        raise InputError(path, cause, "Set autopilot_system in the --config file")
    return int(senders[0])


@cache
def _layout(message_id: int) -> np.dtype[np.void]:
    message = mavlink.mavlink_map[message_id]
    codes = [
        f"S{count or 1}" if code in "sc" else f"({count},)<{code}" if count else f"<{code}"
        for count, code in re.findall(r"(\d*)([a-zA-Z])", message.unpacker.format)
    ]
    return np.dtype(list(zip(message.ordered_fieldnames, codes, strict=True)))

"""A log that `fly` wrote: a tlog whose own records become four more tables."""

import re
import zlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from flightctl.arrays import Array, Indices
from flightctl.errors import InputError
from flightctl.link.framer import Frame
from flightctl.link.messages import OUR_COMPONENT
from flightctl.link.pulses import VALID_US
from flightctl.logs import recording
from flightctl.logs.columns import COLUMNS, POSITION
from flightctl.logs.formats.log import Log, Table, texts_of
from flightctl.logs.formats.tlog import Tlog
from flightctl.logs.series import angles_of_rows, turned_ned, wrapped_rad
from flightctl.runtime.calls import Call, Signal
from flightctl.safety.events import Event
from flightctl.settings import Channels
from flightctl.state import CONTROLS

START = [("kind", "<u2"), ("target", "V2"), ("length", "u1")]  # Of TUNNEL's payload.
CALL = np.dtype(
    [
        *START,
        *(("received", "<u4"), ("sent", "<u4"), ("now_s", "<f8"), ("signals", "u1")),
        *(("number", "<u4"), ("busy_s", "<f4"), ("rescue", "?"), ("events", "u1")),
        ("pulses_us", "(4,)<i2"),
    ]
)
EVENT = np.dtype([*START, ("name", f"S{recording.PIECE_BYTES}")])
TRACE = np.dtype([*START, ("numbers", "(26,)<f4")])  # As `runtime.calls.Trace` lists them.
PULSES = [f"{control}_us" for control in CONTROLS]
SIGNALS = [*map(Signal, range(256))]
BATCH = 256
NAMES_BY_TEXT = {event.text: event.name for event in Event}


def announcements_in(log: Log) -> str:
    """The name of the table of our status texts, if it has one."""
    return next((one for one in log if re.fullmatch(rf"STATUSTEXT@\d+\.{OUR_COMPONENT}", one)), "")


class Recording(Tlog):
    format = "flightctl"

    def __init__(self, path: Path, data: bytes, system: int, head: list[Frame]) -> None:
        """`head` is the recorder's frames from the start of the file."""
        self.header, self.no_header = None, ""
        try:
            self.header = recording.header_of(head)
        except (zlib.error, msgspec.MsgspecError, recording.NewerError) as error:
            damaged = "its policy and settings, at its start, are damaged"
            self.no_header = str(error) if isinstance(error, recording.NewerError) else damaged
        settings = self.header.setup.settings if self.header else None
        super().__init__(path, data, settings.autopilot_system if settings else system)
        self.warnings += [f"{self.no_header.capitalize()}."] * (not self.header)

        own = f"TUNNEL@{head[0].system}.{recording.RECORDER_COMPONENT}"
        rows = self._rows.pop(own)
        kinds = self.payloads(rows, np.dtype("<u2"))
        self._call_rows, self._event_rows, self._trace_rows = (
            rows[kinds == kind] for kind in (recording.CALL, recording.EVENT, recording.TRACE)
        )
        after_a_call = np.logical_or.accumulate(kinds == recording.CALL)
        self._later_header_rows = rows[(kinds == recording.HEADER_PIECE) & after_a_call]
        self._calls = self.payloads(self._call_rows, CALL)
        self._sender = f"{head[0].system}.{OUR_COMPONENT}"
        self._channels = settings.channels if settings else Channels()
        self._first_version = (self._calls["length"][:1] < recording.CALL_LAYOUT.size).any()
        self._tables: dict[str, Callable[[], Table]] = {
            "calls": self._of_calls,
            "commands": self._commands,
            "events": self._events,
            "guidance": cache(self._guidance),
        }
        del self.counts[own]
        counts = {name: len(self[name]["time_s"]) for name in ("calls", "commands", "events")}
        counts["guidance"] = len(self._trace_rows)
        self.counts |= {name: count for name, count in counts.items() if count}
        ordinary = ~self._calls["rescue"]
        skipped = np.diff(self._calls["number"][ordinary].astype(int)) - 1
        self._after_missing_calls = self._call_rows[ordinary][1:][skipped > 0]
        if missing := skipped[skipped > 0].sum():
            self.warnings.append(f"{missing:,} calls of the flight core are missing.")

    def __getitem__(self, name: str) -> Table:
        return self._tables[name]() if name in self._tables else super().__getitem__(name)

    def add_table(self, name: str, table: Table) -> None:
        self._tables[name], self.counts[name] = table.copy, len(table["time_s"])

    def require_single(self) -> None:
        """Each log has a core and a clock of its own."""
        if len(self._later_header_rows):
            at = int(self.index["start"][self._later_header_rows[0]]) - self._stamp
            remedy = f"Give them one at a time: `head -c {at}` and `tail -c +{at + 1}` part them"
            raise InputError(self.path, "this is several logs joined into one", remedy)

    def use_own_clock(self) -> None:
        """Time everything as `fly` did, by its arrival, and not by the autopilot's stamps."""
        self.require_single()
        if len(self._calls):
            shares = np.diff(self._call_rows[1:], prepend=0, append=len(self.index))
            self.time_s = np.repeat(self._calls["now_s"], shares)

    def move_guidance(self, shift_ned_m: Array) -> None:
        """To another origin."""
        table = self["guidance"]
        for axis, shift_m in zip(POSITION, shift_ned_m, strict=True):
            table |= {name: one + shift_m for name, one in table.items() if name.endswith(axis)}
        self.add_table("guidance", table)

    def resumed_s(self) -> Array:
        """When the log goes on after each loss of bytes or of calls."""
        rows = self.index["start"].searchsorted([loss.offset for loss in self.losses])
        rows = np.append(rows[rows < len(self.index)], self._after_missing_calls)
        return self.time_s[rows]

    def entries(self) -> Iterator[recording.Entry]:
        """The whole ones, up to the first loss of bytes or frames. The traces are passed over."""
        end = self.losses[0].offset if self.losses else len(self.data)
        calls, rows = self._calls, self._call_rows
        ends = rows + 1 + calls["received"] + calls["sent"] + calls["events"]
        sound = self.index["start"].searchsorted(end)
        # One that has lost a frame would run on into its trace, or into the next call.
        bounds = np.append(np.union1d(rows, self._trace_rows), len(self.index))
        broken = np.append(ends > bounds[bounds.searchsorted(rows, "right")].clip(max=sound), True)
        for at in range(0, whole := broken.argmax(), BATCH):
            part = slice(at, min(at + BATCH, whole))
            frames = list(self.frames(np.arange(first := rows[at], ends[part].max())))
            yield from _entries(frames, (rows[part] + 1 - first).tolist(), calls[part])

    def _call_times_s(self) -> Array:
        """Those of the last frames that they received."""
        rows: Indices = self._call_rows + self._calls["received"]
        nexts = np.append(self._call_rows[1:], len(self.index))[: len(rows)]
        return self.time_s.take(rows.clip(max=nexts - 1))

    def _of_calls(self) -> Table:
        fields = "number", "now_s", "busy_s", "received", "sent", "signals", "rescue"
        return {"time_s": self._call_times_s(), **{field: self._calls[field] for field in fields}}

    def _commands(self) -> Table:
        """What the policy asked for, sent or not. The first version logged only what it sent."""
        time_s, pulses_us = self._call_times_s(), self._calls["pulses_us"]
        if self._first_version:
            fields = (f"chan{channel}_raw" for channel in self._channels.sticks)
            _, time_s, pulses_us = self.series(f"RC_CHANNELS_OVERRIDE@{self._sender}", *fields)
        rows = pulses_us[:, 0] >= VALID_US.start
        return {"time_s": time_s[rows], **dict(zip(PULSES, pulses_us[rows].T, strict=True))}

    def _events(self) -> Table:
        """The first version logged only their texts. Another core's may be unknown to this one."""
        if self._first_version and (told := self.get(announcements_in(self))):
            names = np.array([NAMES_BY_TEXT.get(text, "") for text in told["text"]])
            return {"time_s": told["time_s"], "name": names, "text": told["text"]}
        names = texts_of(self.payloads(self._event_rows, EVENT)["name"])
        known = {event.name: event.text for event in Event}
        texts = np.array([known.get(name, name.lower().replace("_", " ")) for name in names])
        return {"time_s": self.time_s[self._event_rows], "name": names, "text": texts}

    def _guidance(self) -> Table:
        """The state that was flown on and where the policy steered, north, east and down."""
        numbers = self.payloads(self._trace_rows, TRACE)["numbers"].T
        origin, bearing_rad = numbers[21:24].astype(float), numbers[24].astype(float)

        def turned(first: int) -> Array:
            return turned_ned(numbers[first : first + 3], bearing_rad)

        roll, pitch, yaw = angles_of_rows(numbers[3:7].T).T
        state = (
            *(origin + turned(0)),
            roll,
            pitch,
            wrapped_rad(yaw + bearing_rad),
            *turned(7),
            *numbers[10:13].copy(),
        )
        table = {"time_s": self.time_s[self._trace_rows]}
        table |= zip(COLUMNS[1:13], state, strict=True)
        for name, place in ("setpoint", origin + turned(13)), ("path", origin + turned(18)):
            table |= {f"{name}_{axis}": one for axis, one in zip(POSITION, place, strict=True)}
        table["setpoint_yaw_rad"] = wrapped_rad(np.arctan2(numbers[17], numbers[16]) + bearing_rad)
        table["error_m"] = np.linalg.norm(numbers[:3] - numbers[18:21], axis=0)
        table |= {f"origin_{axis}": one for axis, one in zip(POSITION, origin, strict=True)}
        return table | {"bearing_rad": bearing_rad, "maneuver": numbers[25].astype(int)}


def _entries(
    frames: list[Frame], starts: list[int], calls: NDArray[Any]
) -> Iterator[recording.Entry]:
    """`starts` are the places in `frames` that follow each call's record."""
    fields = "received", "sent", "events", "now_s", "signals", "pulses_us", "number", "busy_s"
    columns = (calls[field].tolist() for field in (*fields, "rescue"))
    for start, given, sent, told, now_s, signals, pulses_us, number, busy_s, rescue in zip(
        starts, *columns, strict=True
    ):
        middle, end = start + given, start + given + sent
        answers = [frame.data for frame in frames[middle:end]]
        events = recording.events_in(frames[end : end + told]) if told else []
        asked_us = tuple(pulses_us) if pulses_us[0] else ()
        call = Call(now_s, SIGNALS[signals], frames[start:middle], answers, events, asked_us)
        yield recording.Entry(number, call, busy_s, rescue)

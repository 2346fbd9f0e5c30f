"""PX4's ULog files. pyulog decodes them, but is given only whole records: on damage it may hang."""

import io
import re
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
from pyulog import ULog

from flightctl.errors import InputError
from flightctl.logs.formats.log import Log, Loss, Table

MAGIC = b"ULog\x01\x12\x35"
FILE_HEADER, HEADER = 16, 3  # A record's header is its size and its kind.
KINDS, METADATA = b"BFIMPQARDLCSO", b"IMPQLC"
LARGEST = 10_000  # pyulog takes a larger record for damage.
A_START = re.compile(rb"(?=.[\0-\x27][%b])" % KINDS, re.S)
CHAIN = 3  # After damage, so many records in a row show where they begin.
APPENDED = slice(FILE_HEADER + HEADER + 16, FILE_HEADER + HEADER + 40)  # Offsets, in the flags.


class Ulog(Log):
    """A topic's further instances have names such as sensor_gyro.1. Its texts are `messages`."""

    format = "ULog"

    def __init__(self, path: Path, data: bytes) -> None:
        super().__init__(path, data)
        try:
            log = self._parsed(KINDS)
        except Exception:  # On damage pyulog raises errors of many kinds.
            self.warnings.append("Its parameters and texts are damaged, and left out.")
            try:
                log = self._parsed(KINDS.translate(None, METADATA))
            except Exception as error:
                cause = f"this ULog cannot be read ({type(error).__name__}: {error})"
                raise InputError(path, cause, "Download it from the autopilot again") from None
        if log.file_corruption:
            self.warnings.append("Some records do not fit their formats, and are left out.")
        if lost_ms := sum(dropout.duration for dropout in log.dropouts):
            self.warnings.append(f"The autopilot's logger dropped {lost_ms:,} ms.")
        self.parameters: dict[str, object] = log.initial_parameters
        self._topics: dict[str, Table] = {
            f"{topic.name}.{topic.multi_id}" if topic.multi_id else topic.name: topic.data
            for topic in log.data_list
            if "timestamp" in topic.data
        }
        if texts := log.logged_messages:
            self._topics["messages"] = {
                "timestamp": np.array([one.timestamp for one in texts], np.uint64),
                "severity": np.array([one.log_level - ord("0") for one in texts]),
                "text": np.array([one.message for one in texts]),
            }
        self.counts = {name: len(topic["timestamp"]) for name, topic in self._topics.items()}

    def __getitem__(self, name: str) -> Table:
        """Times are those of publication, as on a link."""
        return {"time_s": self._topics[name]["timestamp"] / 1e6, **self._topics[name]}

    def _parsed(self, kinds: bytes) -> Any:
        spans, self.losses = _whole_spans(self.data, kinds)
        whole = io.BytesIO()
        whole.writelines(memoryview(self.data)[start:end] for start, end in spans)
        if self.data[FILE_HEADER + 2 : FILE_HEADER + 3] == b"B":
            whole.seek(APPENDED.start)  # What was appended now follows without a seam.
            whole.write(bytes(APPENDED.stop - APPENDED.start))
        whole.seek(0)
        with redirect_stdout(io.StringIO()):  # pyulog prints what it passes over.
            return ULog(whole)


def _whole_spans(data: bytes, kinds: bytes) -> tuple[list[tuple[int, int]], list[Loss]]:
    """The runs of whole records of these kinds, and the damage."""
    spans, losses = [], []
    start, last, at = 0, FILE_HEADER, FILE_HEADER
    while at < len(data):
        if end := _end(data, at):
            if data[at + 2] not in kinds:
                spans.append((start, at))
                start = end
            last, at = at, end
            continue
        # A record has no checksum. The one before damage is trusted if zeros only begin after it.
        cut = at + HEADER > len(data) or data[at + 2] in KINDS
        if not cut and (data[at - 1] == 0 or any(data[at : at + HEADER])):
            whole = max(last, start)
        else:
            whole = at
        spans.append((start, whole))
        start = last = at = _next_start(data, at + 1)
        losses.append(Loss(whole, at - whole))
    return [*spans, (start, at)], losses


def _end(data: bytes, at: int) -> int:
    """Of the record that starts here, or 0 if none does."""
    if at + HEADER > len(data) or data[at + 2] not in KINDS:
        return 0
    size = data[at] | data[at + 1] << 8
    return at + HEADER + size if 0 < size <= LARGEST and at + HEADER + size <= len(data) else 0


def _next_start(data: bytes, after: int) -> int:
    for found in A_START.finditer(data, after):
        at = found.start()
        for _ in range(CHAIN):
            at = at if at in (0, len(data)) else _end(data, at)
        if at:
            return found.start()
    return len(data)

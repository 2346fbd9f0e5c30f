"""Opening a flight log, whose format is known by its contents and never by its name."""

import hashlib
import math
import re
from collections.abc import Callable
from pathlib import Path

from flightctl.errors import InputError
from flightctl.files import read_bytes
from flightctl.link.ardupilot import calibration_names
from flightctl.logs import records, ulog
from flightctl.logs.csv_log import read_csv
from flightctl.logs.dataflash import read_binary_dataflash, read_text_dataflash
from flightctl.logs.flight import Flight, stretches_of
from flightctl.logs.streams import Streams
from flightctl.logs.suitability import GIVE_A_LOG
from flightctl.logs.tlog import read_tlog
from flightctl.settings import Settings

LIMIT_MIB = 256
HEAD = 2**16
WRONG_FILES = (
    (rb"QGC WPL", "a mission's waypoints, which hold no recorded motion", GIVE_A_LOG),
    (rb'\s*\{.*"fileType": ?"Plan"', "a QGroundControl plan, with no recorded motion", GIVE_A_LOG),
    (rb'\s*\{\s*"', "a JSON file", GIVE_A_LOG),
    (rb"PK\x03\x04", "a ZIP archive or a workbook", "Unpack it, or save it as CSV"),
    (rb"\x1f\x8b\x08", "a gzip archive", "Unpack it"),
    (rb"\xff\xfe|\xfe\xff", "text in UTF-16", "Save it as CSV in UTF-8"),
)


def read_flight(path: Path, settings: Settings) -> Flight:
    return flight_in(read_bytes(path, "flight log", LIMIT_MIB), path, settings)


def flight_in(data: bytes, path: Path, settings: Settings) -> Flight:
    streams = _reader(path, data[:HEAD])(path, data, settings)
    mode, stretches = stretches_of(path, streams)
    names = calibration_names(settings.channels.sticks)
    known = {name: value for name, value in streams.parameters.items() if math.isfinite(value)}
    calibration = {name: known[name] for name in names if name in known}
    sha256 = hashlib.sha256(data).hexdigest()
    return Flight(path.name, sha256, mode, calibration, stretches, streams.autopilot)


def _reader(path: Path, head: bytes) -> Callable[[Path, bytes, Settings], Streams]:
    for start, kind, remedy in WRONG_FILES:
        if re.match(start, head, re.S):
            raise InputError(path, f"this is {kind}", remedy)
    if head.startswith(ulog.MAGIC):
        return ulog.read_ulog
    # No record is longer than 255 bytes, so the magic abounds even where the start is damaged.
    if head.startswith(records.MAGIC) or head.count(records.MAGIC) > HEAD // 256:
        return read_binary_dataflash
    if records.TEXT_FORMAT.search(b"\n" + head):
        return read_text_dataflash
    # Each time in a tlog starts with a zero byte, which text holds only as a block of damage.
    return read_tlog if re.search(rb"[^\0]\0[^\0]", head) or head[:1] == b"\0" else read_csv

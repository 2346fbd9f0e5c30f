"""Opening a flight log, whose format is known by its contents and never by its name."""

import hashlib
import math
import re
from pathlib import Path

from flightctl.errors import InputError
from flightctl.files import name_of, read_bytes
from flightctl.link.ardupilot import calibration_names
from flightctl.link.framer import scan
from flightctl.link.px4 import STICK_SHAPING
from flightctl.logs.flight import Flight, stretches_of
from flightctl.logs.formats import dataflash, ulog
from flightctl.logs.formats.csv import CsvLog
from flightctl.logs.formats.dataflash_text import TEXT_FORMAT, TextDataFlash
from flightctl.logs.formats.log import Log
from flightctl.logs.formats.recording import Recording
from flightctl.logs.formats.tlog import Tlog
from flightctl.logs.recording import TUNNEL, is_record
from flightctl.logs.streams.common import Streams
from flightctl.logs.streams.csv import csv_streams
from flightctl.logs.streams.dataflash import dataflash_streams
from flightctl.logs.streams.suitability import GIVE_A_LOG
from flightctl.logs.streams.tlog import NOT_A_TLOG, tlog_streams
from flightctl.logs.streams.ulog import ulog_streams
from flightctl.settings import Settings

LIMIT_MIB = 512
HEAD = 2**16
WRONG_FILES = (
    (rb"QGC WPL", "a mission's waypoints, which hold no recorded motion", GIVE_A_LOG),
    (rb'\s*\{.*"fileType": ?"Plan"', "a QGroundControl plan, with no recorded motion", GIVE_A_LOG),
    (rb'\s*\{\s*"', "a JSON file", GIVE_A_LOG),
    (rb"PK\x03\x04", "a ZIP archive or a workbook", "Unpack it, or save it as CSV"),
    (rb"\x1f\x8b\x08", "a gzip archive", "Unpack it"),
    (rb"\xff\xfe|\xfe\xff", "text in UTF-16", "Save it as CSV in UTF-8"),
)


def log_bytes(path: Path) -> bytes:
    return read_bytes(path, "flight log", LIMIT_MIB)


def read_log(path: Path, settings: Settings) -> Log:
    return log_in(log_bytes(path), path, settings)


def read_flight(path: Path, settings: Settings) -> Flight:
    return flight_in(log_bytes(path), path, settings)


def flight_in(data: bytes, path: Path, settings: Settings) -> Flight:
    streams = streams_of(log_in(data, path, settings), settings)
    mode, stretches = stretches_of(path, streams)
    px4 = streams.autopilot == "px4"
    names = STICK_SHAPING if px4 else calibration_names(settings.channels.sticks)
    known = {name: value for name, value in streams.parameters.items() if math.isfinite(value)}
    calibration = {name: known[name] for name in names if name in known}
    sha256 = hashlib.sha256(data).hexdigest()
    return Flight(name_of(path), sha256, mode, calibration, stretches, streams.autopilot)


def streams_of(log: Log, settings: Settings) -> Streams:
    if isinstance(log, Tlog):
        return tlog_streams(log, settings)
    if isinstance(log, dataflash.DataFlash):
        return dataflash_streams(log, settings)
    if isinstance(log, ulog.Ulog):
        return ulog_streams(log)
    assert isinstance(log, CsvLog)
    return csv_streams(log, settings)


def log_in(data: bytes, path: Path, settings: Settings) -> Log:
    head = data[:HEAD]
    for start, kind, remedy in WRONG_FILES:
        if re.match(start, head, re.S):
            raise InputError(path, f"this is {kind}", remedy)
    if head.startswith(ulog.MAGIC):
        return ulog.Ulog(path, data)
    # No record is longer than 255 bytes, so the magic abounds even where the start is damaged.
    if head.startswith(dataflash.MAGIC) or head.count(dataflash.MAGIC) > HEAD // 256:
        return dataflash.BinaryDataFlash(path, data)
    if TEXT_FORMAT.search(head):
        return TextDataFlash(path, data)
    # Each time in a tlog starts with a zero byte, which text holds only as a block of damage.
    if not re.search(rb"[^\0]\0[^\0]", head) and head[:1] != b"\0":
        return CsvLog(path, data, settings.csv.columns)
    if records := [*filter(is_record, scan(data[: 4 * HEAD], {TUNNEL}, whole=True)[0])]:
        return Recording(path, data, settings.autopilot_system, records)
    if not (log := Tlog(path, data, settings.autopilot_system)):
        raise InputError(path, NOT_A_TLOG, GIVE_A_LOG)
    return log

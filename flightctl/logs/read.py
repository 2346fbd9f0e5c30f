"""Opening a flight log."""

import hashlib
import math
from pathlib import Path

from flightctl.files import read_bytes
from flightctl.logs.csv_log import read_csv
from flightctl.logs.flight import Flight, stretches_of
from flightctl.logs.tlog import read_tlog
from flightctl.settings import Settings

LIMIT_MIB = 1024
CALIBRATION = ("MIN", "TRIM", "MAX", "DZ", "REVERSED")


def read_flight(path: Path, settings: Settings) -> Flight:
    return flight_in(read_bytes(path, "flight log", LIMIT_MIB), path, settings)


def flight_in(data: bytes, path: Path, settings: Settings) -> Flight:
    reader = read_tlog if b"\0" in data[:4096] else read_csv
    streams = reader(path, data, settings)
    mode, stretches = stretches_of(path, streams)
    names = (f"RC{channel}_{item}" for channel in settings.channels.sticks for item in CALIBRATION)
    known = {name: value for name, value in streams.parameters.items() if math.isfinite(value)}
    calibration = {name: known[name] for name in names if name in known}
    return Flight(
        path.name, hashlib.sha256(data).hexdigest(), mode, calibration, stretches, streams.autopilot
    )

from pathlib import Path

from flightctl.logs.read import log_in
from flightctl.settings import Settings


def read_recording(data):
    """The header and calls of a log of ours."""
    log = log_in(data, Path("flight.tlog"), Settings())
    return log.header, [entry.call for entry in log.entries()]

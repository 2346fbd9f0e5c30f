"""What `fly` and `record` make of the options that they share."""

from argparse import Namespace
from pathlib import Path

from flightctl.errors import InputError
from flightctl.host.disk import Series
from flightctl.link.line import Line
from flightctl.link.signing import LinkId, Signer, read_key
from flightctl.settings import Settings

LOGS_KEPT = 10  # If only the total is given.


def signer_of(arguments: Namespace, link_id: LinkId) -> Signer | None:
    return Signer(read_key(arguments.signing_key), link_id) if arguments.signing_key else None


def line_of(arguments: Namespace, settings: Settings) -> Line:
    signer = signer_of(arguments, LinkId.LOOP)
    return Line(arguments.port, settings.autopilot_system, signer, arguments.baud)


def series_of(arguments: Namespace, path: Path | None) -> Series:
    keep_mb = arguments.keep
    rotate_mb = arguments.rotate or (keep_mb and keep_mb / LOGS_KEPT)
    if keep_mb and keep_mb < 2 * rotate_mb:
        cause = "that would delete each log as soon as it is finished"
        raise InputError("--keep", cause, "Give at least twice the size of --rotate")
    if rotate_mb and path and path.exists() and not path.is_file():
        raise InputError(path, "this is not a file", "Give a name such as logs/flight.tlog")
    sizes = rotate_mb and 1e6 * rotate_mb, keep_mb and 1e6 * keep_mb
    return Series(path or Path("flight.tlog"), bool(rotate_mb or not path), *sizes)

"""Reading users' files within a size limit, and writing ours whole or not at all."""

import codecs
import os
import re
import stat
from pathlib import Path
from typing import TypeVar

import msgspec

from flightctl.errors import InputError

MIB = 2**20
LOG_SUFFIXES = (".tlog", ".bin", ".log", ".ulg", ".csv")
Document = TypeVar("Document", bound="Stored")


class Stored(msgspec.Struct, frozen=True, kw_only=True):
    """What every JSON file of ours starts with."""

    format: str
    version: int


def name_of(path: Path) -> str:
    """For a page or a file of ours. A name from another system need not be Unicode."""
    return path.name.encode(errors="replace").decode()


def read_bytes(path: Path, kind: str, limit_mib: int) -> bytes:
    """The contents of a file that the user named as a `kind`, such as "flight log"."""
    remedy = f"Give the path of a {kind}"
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(path, "this is not a file", remedy)
        if status.st_size == 0:
            raise InputError(path, "the file is empty", remedy)
        if status.st_size > limit_mib * MIB:
            raise InputError(path, f"the file is over {limit_mib} MiB", f"Give a smaller {kind}")
        return path.read_bytes()
    except OSError as error:
        raise InputError(path, f"cannot read it ({error.strerror})", remedy) from None


def read_stored(path: Path, shape: type[Document], kind: str, version: int, maker: str) -> Document:
    """Read and validate a `kind` of file, which the command `maker` writes."""
    data = read_bytes(path, f"{kind} file", limit_mib=256).removeprefix(codecs.BOM_UTF8)
    remedy = f"Make one with `flightctl {maker}`"
    try:
        header = msgspec.json.decode(data, type=Stored)
    except (ValueError, RecursionError):
        raise InputError(path, f"this is not a flightctl {kind}", remedy) from None
    if header.format != f"flightctl {kind}":
        raise InputError(path, f"this is a {header.format!r}, not a {kind}", remedy)
    if header.version != version:
        cause = f"this {kind} has format version {header.version}, and we read version {version}"
        raise InputError(path, cause, "Upgrade flightctl")
    try:
        return msgspec.json.decode(data, type=shape)
    except ValueError as error:
        raise InputError(path, f"the {kind} is damaged ({error})", remedy) from None


def write_stored(path: Path, document: Stored) -> None:
    write_atomically(path, msgspec.json.format(msgspec.json.encode(document), indent=1) + b"\n")


def check_output(path: Path, *others: Path | None) -> None:
    """Refuse, before any long work, an output that cannot be written or would replace an input."""
    remedy = "Choose another output file"
    if path.exists() and not path.is_file():
        raise InputError(path, "this is not a file", remedy)
    if any(other and other.resolve() == path.resolve() for other in others):
        raise InputError(path, "the output would replace another of this command's files", remedy)
    if path.suffix.lower() in LOG_SUFFIXES and path.exists():
        raise InputError(path, "a flight log is never overwritten", remedy)
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(path, "its folder is missing or read-only", remedy)


def check_kind(path: Path | None, kind: str) -> None:
    """A file of ours may replace one of its own kind, but a model must not replace a policy."""
    if path and path.is_file() and os.access(path, os.R_OK):
        with path.open("rb") as file:
            found = re.search(rb'"format": *"flightctl ([a-z ]+)"', file.read(100))
        if found and (other := found[1].decode()) != kind:
            raise InputError(path, f"the {kind} would replace a {other}", "Choose another file")


def check_suffix(path: Path, *suffixes: str) -> str:
    """An output's suffix, in lower case. Any other may be a slip that costs a file."""
    if (suffix := path.suffix.lower()) not in suffixes:
        remedy = "Name it " + " or ".join(f"FILE{one}" for one in suffixes)
        raise InputError(path, "its suffix names no format that this is written in", remedy)
    return suffix


def write_atomically(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        cause = f"cannot write it ({error.strerror})"
        raise InputError(path, cause, "Free some space, or choose another output file") from None
    finally:
        partial.unlink(missing_ok=True)

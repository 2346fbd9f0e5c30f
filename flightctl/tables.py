"""TOML files that people type."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from flightctl.errors import InputError
from flightctl.files import read_bytes

Shape = TypeVar("Shape")


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Part of a file that people type: a misspelt key is an error, never a silent default."""


def read_toml(path: Path, shape: type[Shape], kind: str) -> Shape:
    """Read a `kind` of file that people type, in any letter case."""
    try:
        text = read_bytes(path, f"{kind} file", limit_mib=1).decode("utf-8-sig")
        return msgspec.convert(_lower(tomllib.loads(text)), shape, strict=False)
    except (ValueError, RecursionError) as error:
        remedy = "Correct it, and save it as UTF-8 TOML with a point in decimals"
        raise InputError(path, f"this is not a valid {kind} file ({error})", remedy) from None


def _lower(value: Any) -> Any:
    if isinstance(value, dict):
        lowered = {key.lower(): _lower(item) for key, item in value.items()}
        if len(lowered) < len(value):
            raise ValueError("a key stands twice, in different letter case")
        return lowered
    if isinstance(value, list):
        return [_lower(item) for item in value]
    return value.lower() if isinstance(value, str) else value

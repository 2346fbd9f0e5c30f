"""TOML files that people type."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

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
    except UnicodeDecodeError:
        cause, remedy = "it is not UTF-8", "Save it as text in UTF-8"
    except tomllib.TOMLDecodeError as error:
        cause = _with_character(str(error), text)
        remedy = 'Write TOML, with a point in decimals and words in "straight quotes"'
    except (ValueError, RecursionError) as error:
        cause, remedy = _in_words(str(error)), _remedy(shape, str(error))
    raise InputError(path, f"this is not a valid {kind} file: {cause}", remedy)


def _with_character(message: str, text: str) -> str:
    """It may be one that an editor does not show, such as a no-break space."""
    if not (place := re.search(r"line (\d+), column (\d+)\)$", message)):
        return message
    character = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
    return f"{message[:-1]}, which is {character!r})" if character else message


def _in_words(message: str) -> str:
    """People count from 1, so msgspec's `$.leg[0].to` becomes "leg 1, to"."""
    cause, _, place = message.partition("`$.")
    place = re.sub(r"\[(\d+)\]", lambda index: f" {int(index[1]) + 1}", place)
    return cause + place.replace("[...]", "").replace(".", ", ").rstrip("`")


def _remedy(shape: type, message: str) -> str:
    kind = inspect.type_info(shape)
    for key in re.findall(r"\w+|\[\.\.\.\]", message.partition("`$")[2]):
        entry = key == "[...]" and isinstance(kind, inspect.DictType) and kind.value_type
        kind = entry or dict(_choices(kind)).get(key, kind)
    choices = ", ".join(name for name, _ in _choices(kind) if name.islower())
    if message.startswith("Expected `array`, got"):
        return "Write a list as [a, b], and a table that may repeat as [[name]]"
    if message.startswith("Expected `object`, got") and choices:
        return f"Write {{ key = value }}, where the keys are {choices}"
    if message.startswith(("Object contains unknown field", "Invalid enum value")):
        return f"Here it takes {choices}"
    return "Correct it"


def _choices(kind: inspect.Type) -> Iterator[tuple[str, inspect.Type]]:
    """The keys or words that may stand for it, each with what it holds."""
    match kind:
        case inspect.StructType(fields=fields):
            yield from ((field.encode_name, field.type) for field in fields)
        case inspect.LiteralType(values=values):
            yield from ((str(value), kind) for value in values)
        case inspect.CollectionType(item_type=inner) | inspect.DictType(key_type=inner):
            yield from _choices(inner)
        case inspect.UnionType(types=types):
            for one in types:
                yield from _choices(one)


def _lower(value: Any) -> Any:
    if isinstance(value, dict):
        lowered = {key.lower(): _lower(item) for key, item in value.items()}
        if len(lowered) < len(value):
            raise ValueError("a key stands twice, in different letter case")
        return lowered
    if isinstance(value, list):
        return [_lower(item) for item in value]
    return value.lower() if isinstance(value, str) else value

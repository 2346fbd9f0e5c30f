"""A table as the TOML that `fly` reads."""

import json

import msgspec


def toml_of(table: msgspec.Struct) -> str:
    return "\n".join(_pairs(msgspec.to_builtins(table)))


def _pairs(table: dict[str, object]) -> list[str]:
    return [f"{json.dumps(key)} = {_value(one)}" for key, one in table.items() if one is not None]


def _value(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(_pairs(value))}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    return json.dumps(value)

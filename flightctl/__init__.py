"""What flies a helicopter, and what reads its logs."""

from importlib import import_module
from typing import Any

__all__ = ["FlightLog", "InputError", "load_model", "load_policy", "open_log"]


def __getattr__(name: str) -> Any:
    """The API needs NumPy, which the flight loop must not load."""
    if name not in __all__:
        raise AttributeError(f"module 'flightctl' has no attribute {name!r}")
    return getattr(import_module("flightctl.api"), name)

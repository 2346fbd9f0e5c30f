"""A user's own class as an aircraft."""

import contextlib
import functools
import pkgutil
import runpy
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from flightctl.errors import InputError
from flightctl.maths import Vector
from flightctl.state import State, Sticks, as_sticks

REMEDY = "Give ah1s, or FILE.py:CLASS of a class like hil.aircraft.base.Aircraft"


class Own:
    """Its vectors may be lists or arrays, and what it raises is its user's to mend."""

    def __init__(self, name: str) -> None:
        self._name = name
        with self._blamed("this is no aircraft"):
            self._aircraft = aircraft = _class_of(name)()
            self.mode, self.trim = aircraft.mode, as_sticks(list(map(float, aircraft.trim)))
            self._state = _plain(aircraft.state)
        if self.mode not in ("ACRO", "STABILIZE"):
            raise InputError(name, f"its `mode` is {self.mode!r}", "Make it ACRO or STABILIZE")

    @property
    def state(self) -> State:
        return self._state

    @state.setter
    def state(self, state: State) -> None:
        with self._blamed("its `state` cannot be set"):
            self._aircraft.state = self._state = state

    def step(self, sticks: Sticks, wind_ned_mps: Vector) -> None:
        with self._blamed("its `step` failed"):
            self._aircraft.step(sticks, wind_ned_mps)
            self._state = _plain(self._aircraft.state)

    @contextlib.contextmanager
    def _blamed(self, cause: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # It is the user's code, and may raise anything.
            source = self._name.rpartition(":")[0]
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == source]
            place = f" in line {lines[-1]}" if lines else ""
            cause = f"{cause} ({type(error).__name__}{place}: {error})"
            raise InputError(self._name, cause, REMEDY) from None


@functools.cache
def _class_of(name: str) -> Any:
    source, _, attribute = name.rpartition(":")
    if not source.endswith(".py"):
        return pkgutil.resolve_name(name)
    sys.path.append(str(Path(source).resolve().parent))  # It may import its neighbours.
    return runpy.run_path(source)[attribute]


def _plain(state: Any) -> State:
    (north, east, down), (w, x, y, z), (a, b, c), (p, q, r) = (map(float, one) for one in state)
    return State((north, east, down), (w, x, y, z), (a, b, c), (p, q, r))

"""Scenario files: finding the shipped ones and a user's, and reading them."""

import difflib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from flightctl.errors import InputError
from flightctl.tables import read_toml
from hil.bench.scenario import Scenario

SHIPPED = Path(__file__).with_name("scenarios")
ONLY_BY_NAME = ("ah1s", "soak")  # One needs JSBSim, and the other takes an hour.
MOST_FILES = 10_000


def shipped() -> dict[str, Path]:
    return {path.stem: path for path in _files_in(SHIPPED)}


def suite() -> dict[str, Scenario]:
    """The acceptance suite."""
    return {name: _read(path) for name, path in shipped().items() if name not in ONLY_BY_NAME}


def read_scenario(name: str) -> Scenario:
    """A TOML file, or the name of a shipped one."""
    paths = shipped()
    if name not in paths and not os.path.exists(name):
        near = ", ".join(difflib.get_close_matches(name, paths)) or "reference"
        remedy = f"Give a TOML file, a folder, or a name from `hil list`, such as {near}"
        raise InputError(name, "no such scenario", remedy)
    return _read(paths.get(name, Path(name)))


def read_scenarios(names: Sequence[str]) -> dict[str, Scenario]:
    """Each name may also be a folder, or a shipped group."""
    groups = {path.name: path for path in SHIPPED.iterdir() if path.is_dir()}
    found: dict[str, Scenario] = {}
    for name in names:
        if os.path.isdir(name) and name not in shipped():
            if not (paths := _files_in(Path(name))) or len(paths) > MOST_FILES:
                cause = f"this folder holds {len(paths)} TOML files"
                raise InputError(name, cause, f"Give one with 1 to {MOST_FILES} scenarios")
            found |= {str(path): _read(path) for path in paths}
        elif name in groups:
            found |= {path.stem: _read(path) for path in _files_in(groups[name])}
        else:
            found[name] = read_scenario(name)
    return found


def _read(path: Path) -> Scenario:
    scenario = read_toml(path, Scenario, "scenario")
    typed = read_toml(path, dict[str, Any], "scenario")
    limits = [key for check in typed.get("check", ()) for key in check if key != "weather"]
    if scenario.seconds and limits:
        cause = f"with `seconds` no accuracy is measured, so `{limits[0]}` could never fail"
        raise InputError(path, cause, "Give `hover_s` in place of `seconds`, or drop the limit")
    changes = zip(scenario.at, typed.get("at", ()), strict=True)
    return replace(scenario, at=tuple(replace(one, as_typed=table) for one, table in changes))


def _files_in(folder: Path) -> list[Path]:
    paths = folder.rglob("*.[tT][oO][mM][lL]")
    return sorted((p for p in paths if p.name[0] != "."), key=lambda p: (p.parent, p.name))

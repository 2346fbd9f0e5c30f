"""The unchanged `fly`, as a process of its own."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
import psutil

from flightctl.files import MIB, write_stored
from flightctl.logs.recording import create_log
from flightctl.runtime.setup import Setup
from hil.bench.witness import Witness

SAMPLE_S, WARM_S = 5.0, 60.0


@contextlib.contextmanager
def started_fly(
    port: str, setup: Setup, log: Path | None
) -> Iterator[tuple["subprocess.Popen[bytes]", Path | None]]:
    """The process, and the name that its log got."""
    if log:
        with create_log(log) as file:
            log = Path(file.name)
    with tempfile.TemporaryDirectory() as name:
        policy, config, path = (Path(name, one) for one in ("p.json", "c.toml", "path.toml"))
        write_stored(policy, setup.policy)
        config.write_text(_toml(setup.settings))
        path.write_text(_toml(setup.plan))
        command = [
            *(sys.executable, "-P", "-m", "flightctl", "fly", port),
            f"--policy={policy}",
            f"--config={config}",
            f"--baud={setup.baud}",
            f"--log={log or os.devnull}",
            *[f"--maneuver={path}"] * bool(setup.plan.leg),
            *[f"--estimator={setup.estimator}"] * (setup.estimator != "autopilot"),
            *["--cross-check"] * setup.cross_check,
            *["--shadow"] * setup.shadow,
        ]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as child:
            try:
                yield child, log
            finally:
                child.terminate()


class Memory:
    """The resident size of a process and its children, while it flies."""

    def __init__(self, pid: int, witness: Witness) -> None:
        self._process, self._witness = psutil.Process(pid), witness
        self._family: list[psutil.Process] = []
        self._due_s = self._warm_s = 0.0
        self._sizes_mib: dict[str, float] = {}

    def sample(self) -> None:
        if (now_s := time.monotonic()) < self._due_s or not self._witness.engaged:
            return
        self._due_s, self._warm_s = now_s + SAMPLE_S, self._warm_s or now_s + WARM_S
        with contextlib.suppress(psutil.Error):
            self._family = self._family or [self._process, *self._process.children()]
            size_mib = round(sum(one.memory_info().rss for one in self._family) / MIB, 1)
            sizes_mib = self._sizes_mib
            sizes_mib.setdefault("first" if now_s < self._warm_s else "after_a_minute", size_mib)
            sizes_mib.update(last=size_mib, max=max(size_mib, sizes_mib.get("max", 0.0)))

    def facts(self) -> dict[str, float]:
        return self._sizes_mib


def _toml(table: msgspec.Struct) -> str:
    return "\n".join(_pairs(msgspec.to_builtins(table)))


def _pairs(table: dict[str, object]) -> list[str]:
    return [f"{json.dumps(key)} = {_value(one)}" for key, one in table.items() if one is not None]


def _value(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(_pairs(value))}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    return json.dumps(value)

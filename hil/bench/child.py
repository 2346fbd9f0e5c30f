"""The unchanged `fly` as a process of its own, with real signals for the faults of its computer."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from flightctl.control.policy import Policy
from flightctl.files import MIB, write_stored
from hil.bench.conditions import HEALTHY
from hil.bench.scenario import Scenario
from hil.bench.toml_text import toml_of
from hil.bench.trial import Trial

SAMPLE_S, WARM_S = 5.0, 60.0
EXIT_S = 10.0


@contextlib.contextmanager
def started_fly(
    port: str,
    policy: Policy,
    scenario: Scenario,
    maneuver: str,
    log: Path | None,
    shown: bool = False,
) -> Iterator["Child"]:
    """If it is `shown`, it has our keyboard, and prints to our standard error."""
    runtime = scenario.runtime
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_stored(folder / "policy.json", policy)
        (folder / "config.toml").write_text(toml_of(runtime.settings))
        if scenario.path:
            (folder / "path.toml").write_text(toml_of(scenario.path))
        command = [
            *(sys.executable, "-P", "-m", "flightctl", "fly", port),
            f"--policy={folder / 'policy.json'}",
            f"--config={folder / 'config.toml'}",
            f"--maneuver={folder / 'path.toml' if maneuver == 'path' else maneuver}",
            f"--size={scenario.size}",
            f"--baud={runtime.baud}",
            f"--log={log or os.devnull}",
            f"--estimator={runtime.estimator}",
        ]
        if runtime.speed_mps:
            command.append(f"--speed={runtime.speed_mps}")
        if runtime.cross_check:
            command.append("--cross-check")
        if runtime.shadow:
            command.append("--shadow")
        # If we are ended, `fly` must not be left waiting for its port for ever.
        before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        try:
            with contextlib.closing(Child(command, folder / "errors.txt", shown)) as child:
                yield child
        finally:
            signal.signal(signal.SIGTERM, before)


class Child:
    def __init__(self, command: list[str], errors: Path, shown: bool) -> None:
        with errors.open("wb") as file:
            quiet = subprocess.DEVNULL
            stdin, stdout, stderr = (None, sys.stderr, None) if shown else (quiet, quiet, file)
            self._watchdog = psutil.Popen(command, stdin=stdin, stdout=stdout, stderr=stderr)
        self._errors, self._faults = errors, HEALTHY.computer
        self._loops: list[psutil.Process] = []
        self._due_s = self._warm_s = 0.0
        self.memory_mib: dict[str, float] = {}  # Resident, of both processes, while engaged.

    @property
    def gave_up(self) -> str | None:
        """Its last words, if it has ended and we did not cause that."""
        if self._watchdog.poll() is None or self._faults != HEALTHY.computer:
            return None
        lines = self._errors.read_text(errors="replace").splitlines()
        return lines[-1] if lines else "no message"

    def attend(self, trial: Trial) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            if trial.witness.heard and not self._loops and self._faults == HEALTHY.computer:
                self._loops = self._watchdog.children()
            if trial.witness.engaged and time.monotonic() >= self._due_s:
                self._weigh(time.monotonic())
            before, now = self._faults, trial.world.conditions.computer
            self._faults = now
            if now.stopped and not before.stopped:
                self._watchdog.terminate()
            if now.watchdog_lost and not before.watchdog_lost:
                self._watchdog.kill()
            for loop in self._loops:
                if now.killed and not before.killed:
                    loop.kill()
                if now.stalled != before.stalled:
                    (loop.suspend if now.stalled else loop.resume)()

    def close(self) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            self._watchdog.terminate()
        with contextlib.suppress(psutil.TimeoutExpired):
            self._watchdog.wait(EXIT_S)
        for process in self._watchdog, *self._loops:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()

    def _weigh(self, now_s: float) -> None:
        self._due_s, self._warm_s = now_s + SAMPLE_S, self._warm_s or now_s + WARM_S
        size = sum(one.memory_info().rss for one in (self._watchdog, *self._loops))
        sizes_mib, size_mib = self.memory_mib, round(size / MIB, 1)
        sizes_mib.setdefault("first" if now_s < self._warm_s else "after_a_minute", size_mib)
        sizes_mib.update(last=size_mib, max=max(size_mib, sizes_mib.get("max", 0.0)))

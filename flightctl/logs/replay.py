"""A log through the flight core again, with every answer compared to the one that was logged."""

import platform
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple, replace

from flightctl.link.framer import Frame, scan
from flightctl.link.pulses import CENTRE_US
from flightctl.logs.formats.log import Log
from flightctl.logs.formats.recording import Recording
from flightctl.logs.logged import as_first_version, header_for_replay, logged_calls, setup_for_rerun
from flightctl.logs.read import log_in
from flightctl.logs.recording import Header, core_digest
from flightctl.logs.rerun import Rerun
from flightctl.runtime.calls import Call
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.setup import Setup
from flightctl.settings import Settings

TOLERANCE_US = 1  # Between kinds of processor, whose last bits differ.


class Difference(NamedTuple):
    call: int
    time_s: float
    subject: str  # Command, events or messages.
    logged: str
    replayed: str

    def __str__(self) -> str:
        where = f"At {self.time_s:.3f} s (call {self.call}), the {self.subject}"
        return f"{where} logged: {self.logged}; replayed: {self.replayed}."


@dataclass
class Replayed:
    whole_core: bool  # If not, other code flew, and only the policy's commands are compared.
    calls: int = 0  # How many of each were found alike.
    commands: int = 0
    events: int = 0
    duration_s: float = 0.0
    difference: Difference | None = None
    unreached: int = 0  # Calls beyond a hole in the log, where the core's memory is not known.
    notes: list[str] = field(default_factory=list)

    @property
    def identical(self) -> bool:
        return bool(self.commands or self.events) and not self.difference and not self.unreached


def replay(data: bytes, path: Path = Path("the log")) -> Replayed:
    return replay_log(log_in(data, path, Settings()))


def replay_log(log: Log) -> Replayed:
    header = header_for_replay(log)
    assert isinstance(log, Recording)
    tolerance_us = TOLERANCE_US * (header.processor != platform.machine())
    result = _compared(log, header, tolerance_us, whole_core=True)
    if result.difference and header.core != core_digest():
        first, result = result.difference, _compared(log, header, tolerance_us, whole_core=False)
        result.notes.append(
            f"Another version of flightctl flew this: its {first.subject} differ from this one's "
            f"at {first.time_s:.3f} s, which is no sign of damage. So only the policy's commands "
            "are compared, engaged when the log says."
        )
    if tolerance_us:
        processor = header.processor or "an unnamed processor"
        result.notes.append(f"It was flown on {processor}: pulses may differ by {tolerance_us} µs.")
    rescues = log["calls"]["rescue"] if "calls" in log else np.zeros(0, bool)
    if rescued := rescues.sum():
        result.notes.append(
            f"The watchdog's {rescued} calls after the loop was lost are not rerun."
        )
    if not result.difference:
        result.unreached = _unreached(log, result.calls)
    result.notes += log.damage()
    return result


def _compared(log: Recording, header: Header, tolerance_us: int, whole_core: bool) -> Replayed:
    result, setup = Replayed(whole_core), setup_for_rerun(header)
    endpoint, rerun = (Endpoint(setup), None) if whole_core else (None, Rerun(setup))
    for logged in logged_calls(log):
        now_s, signals, received, sent, events, pulses_us, _ = astuple(logged)
        if endpoint:
            again = endpoint.call(received, now_s, signals)
        elif rerun:
            again = rerun.follow(logged)
            again = as_first_version(again, setup) if header.version == 1 else again
            again = replace(again, sent=sent, events=events)
        alike = again.sent == sent and again.pulses_us == pulses_us and again.events == events
        if not alike and (found := _difference(logged, again, setup, tolerance_us)):
            result.difference = Difference(result.calls, now_s, *found)
            break
        result.calls += 1
        result.commands += bool(pulses_us)
        result.events += whole_core and len(events)
        result.duration_s = now_s
    return result


def _difference(
    logged: Call, again: Call, setup: Setup, tolerance_us: int
) -> tuple[str, str, str] | None:
    both = logged, again
    if logged.events != again.events:
        was, now = (", ".join(event.name for event in call.events) or "none" for call in both)
        return "events", was, now
    pairs = zip(logged.pulses_us, again.pulses_us, strict=False)
    apart_us = max((abs(a - b) for a, b in pairs), default=0)
    if len(logged.pulses_us) != len(again.pulses_us) or apart_us > tolerance_us:
        was, now = (f"{call.pulses_us} µs" if call.pulses_us else "none" for call in both)
        return "commands", was, now
    command = setup.peer().command((CENTRE_US,) * 4)[0] if apart_us else None
    theirs, ours = (
        [f for f in scan(b"".join(call.sent), whole=True)[0] if f.message_id != command]
        for call in both
    )
    if theirs == ours:
        return None
    was, now = (
        next((_described(frame) for frame in one if frame not in other), "none")
        for one, other in ((theirs, ours), (ours, theirs))
    )
    return "messages", was, now


def _described(frame: Frame) -> str:
    message = frame.decode()
    return f"{message} (number {message.get_seq()})"


def _unreached(log: Recording, compared: int) -> int:
    """A last call that was cut off is no hole."""
    calls = log.get("calls", {})
    numbers = calls["number"][~calls["rescue"]] if calls else np.zeros(0)
    beyond = int(np.count_nonzero(numbers >= compared))
    return beyond if beyond > 1 or log.holes else 0

"""Any log in the same terms: whatever it holds of a flight, and a list of what it lacks."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from flightctl.arrays import Array
from flightctl.errors import InputError
from flightctl.logs.columns import POSITION, STATE
from flightctl.logs.formats.log import Log
from flightctl.logs.formats.recording import Recording
from flightctl.logs.read import log_bytes, log_in, streams_of
from flightctl.logs.series import Series, Span
from flightctl.logs.sources import GROUPS, OURS, groups_in
from flightctl.logs.streams.common import Phase
from flightctl.logs.texts import Text, texts_in
from flightctl.runtime.setup import Setup
from flightctl.safety.events import Event
from flightctl.settings import Settings
from flightctl.state import STEP_S
from flightctl.words import listed

STRAY_S = 3600.0  # A time so far from all the rest is damage.
SHORTEST_HOLE_S, SUREST_HOLE_S = 0.25, 2.0


@dataclass(frozen=True)
class Overview:
    log: Log
    settings: Settings
    setup: Setup | None  # What flightctl flew with, if it did.
    groups: dict[str, Series]  # Those of GROUPS that the log holds.
    phases: list[Phase]
    texts: list[Text]
    vehicle: str
    autopilot: str

    @property
    def lacks(self) -> list[str]:
        wanted = (name for name in GROUPS if name not in OURS or isinstance(self.log, Recording))
        absent = [name for name in wanted if name not in self.groups]
        return absent if self.phases else [*absent, "flight mode"]

    @property
    def lacks_in_words(self) -> list[str]:
        return [f"The log has no record of {listed(self.lacks, 'or')}."] if self.lacks else []

    @cached_property
    def span_s(self) -> Span:
        times_s = [float(t) for one in self.groups.values() for t in one.time_s[[0, -1]]]
        times_s += [text.time_s for text in self.texts]
        return min(times_s, default=0.0), max(times_s, default=0.0)

    @property
    def shadow(self) -> bool:
        return bool(self.setup and self.setup.shadow)

    @cached_property
    def engagements_s(self) -> list[Span]:
        """The last one ends with the log if it was not released."""
        told = {Event.ENGAGED.name: True, Event.RELEASED.name: False}
        marks = [(text.time_s, told[text.name]) for text in self.texts if text.name in told]
        end_s, commands = self.span_s[1], self.groups.get("commands")
        if commands and isinstance(self.log, Recording):
            # Damage may have taken an event. Commands in the second after it tell who flew.
            times_s = np.array([*(time_s for time_s, _ in marks), end_s])
            marks += [
                (time_s, len(commands.within(time_s + 0.1, time_s + 1).time_s) > 0)
                for time_s in self.log.resumed_s().tolist()
                if times_s.searchsorted(time_s) == times_s.searchsorted(time_s + 1) < len(times_s)
            ]
        edges_s: list[float] = []
        for time_s, engaged in [*sorted(marks, key=lambda mark: mark[0]), (end_s, False)]:
            if engaged != len(edges_s) % 2:
                edges_s.append(time_s)
        return list(zip(edges_s[::2], edges_s[1::2], strict=True))

    @property
    def longest_step_s(self) -> float:
        """Between two states, short of a hole in the log."""
        rates = self.groups["body rates"]
        period_s = rates.period_s if len(rates.time_s) > 1 else STEP_S
        return min(max(3 * period_s, SHORTEST_HOLE_S), SUREST_HOLE_S)

    def grid(self) -> tuple[Array, Array]:
        """Times at 50 Hz but for the log's holes, and the state and sticks at each."""
        if absent := [name for name in STATE if name not in self.groups]:
            cause = f"it has no record of {listed(absent, 'or')}"
            raise InputError(self.log.path, cause, "Give a log with the whole state and the sticks")
        position, angles, velocity, rates, sticks = (self.groups[name] for name in STATE)
        spans_s = rates.spans_s(self.longest_step_s)
        time_s = np.concatenate([np.arange(a, b + STEP_S / 2, STEP_S) for a, b in spans_s])
        series = position, angles.unwrapped(), velocity, rates, sticks
        return time_s, np.hstack([one.at(time_s) for one in series])


def read_overview(path: Path, settings: Settings, as_flown: bool = False) -> Overview:
    return overview_in(log_bytes(path), path, settings, as_flown)


def overview_in(data: bytes, path: Path, settings: Settings, as_flown: bool = False) -> Overview:
    """With `as_flown`, a log of flightctl's has the times that `fly` showed."""
    log = log_in(data, path, settings)
    setup = log.header.setup if isinstance(log, Recording) and log.header else None
    if as_flown and isinstance(log, Recording):
        log.use_own_clock()
    settings = setup.settings if setup else settings
    streams = streams_of(log, settings)
    state = dict(zip(STATE, streams.series, strict=True))
    if isinstance(log, Recording) and setup and setup.estimator == "own":
        state |= _with_own_filter(log, state)
    groups = groups_in(log, state, settings.channels)
    texts = sorted(texts_in(log), key=lambda text: text.time_s)
    if groups:
        time_s = max((one.time_s for one in groups.values()), key=len)
        first_s, last_s = np.quantile(time_s, [0.02, 0.98], method="nearest")
        room_s = STRAY_S + last_s - first_s
        kept = {name: one.within(first_s - room_s, last_s + room_s) for name, one in groups.items()}
        groups = {name: one for name, one in kept.items() if len(one.time_s)}
        texts = [text for text in texts if first_s - room_s < text.time_s < last_s + room_s]
    vehicle = streams.other_vehicle
    return Overview(log, settings, setup, groups, streams.phases, texts, vehicle, streams.autopilot)


def _with_own_filter(log: Recording, state: dict[str, Series]) -> dict[str, Series]:
    """Our filter's state is logged only while it is flown on. The autopilot's gives the rest."""
    ours, theirs = log.series("guidance", *POSITION).cleaned(), state["position"].cleaned()
    if not len(ours.time_s):
        return {}
    if len(theirs.time_s):  # Its origin is the fence's, and ours only the first fix.
        log.move_guidance(theirs.at(ours.time_s[:1])[0] - ours.values[0])
    spans_s = [(a - STEP_S / 2, b + STEP_S / 2) for a, b in ours.spans_s(SHORTEST_HOLE_S)]
    return {
        name: log.series("guidance", *columns).spliced(spans_s, state[name])
        for name, columns in STATE.items()
        if name != "sticks"
    }

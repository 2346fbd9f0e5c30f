"""Any log in the same terms: whatever it holds of a flight, and a list of what it lacks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from flightctl.arrays import Array, Mask
from flightctl.errors import InputError
from flightctl.logs.columns import STATE
from flightctl.logs.formats.log import Log
from flightctl.logs.formats.recording import Recording
from flightctl.logs.read import streams_of
from flightctl.logs.series import Series
from flightctl.logs.sources import GROUPS, INSTANCES, OLD_STICKS, Source
from flightctl.logs.streams.common import Phase, sticks_of
from flightctl.logs.texts import Text, texts_in
from flightctl.paths.geodesy import Site, offset_ned_m
from flightctl.runtime.setup import Setup
from flightctl.safety.events import Event
from flightctl.settings import Settings
from flightctl.state import STEP_S
from flightctl.words import listed

OURS = "commands", "setpoint", "error"  # Only flightctl logs these.
SITE = "latitude and longitude"
UNKNOWN = {"battery": 65.535, "GPS status": 255}  # What MAVLink sends for no value.
STRAY_S = 3600.0  # A time so far from all the rest is damage.
HOLES_S = 0.25, 2.0


@dataclass(frozen=True)
class Overview:
    log: Log
    settings: Settings
    groups: dict[str, Series]  # Those of GROUPS that the log holds.
    phases: list[Phase]
    texts: list[Text]
    vehicle: str
    autopilot: str

    @property
    def lacks(self) -> list[str]:
        wanted = (name for name in GROUPS if name not in OURS or isinstance(self.log, Recording))
        return [name for name in wanted if name not in self.groups] + ["flight mode"] * (
            not self.phases
        )

    @property
    def span_s(self) -> tuple[float, float]:
        times_s = [float(t) for one in self.groups.values() for t in one.time_s[[0, -1]]]
        times_s += [text.time_s for text in self.texts]
        return min(times_s, default=0.0), max(times_s, default=0.0)

    @property
    def setup(self) -> Setup | None:
        header = self.log.header if isinstance(self.log, Recording) else None
        return header.setup if header else None

    @property
    def shadow(self) -> bool:
        return bool(self.setup and self.setup.shadow)

    @property
    def engagements_s(self) -> list[tuple[float, float]]:
        spans_s: list[tuple[float, float]] = []
        end_s, engaged = self.span_s[1], False
        for text in self.texts:
            if text.name == Event.ENGAGED.name and not engaged:
                spans_s.append((text.time_s, end_s))
            elif text.name == Event.RELEASED.name and engaged:
                spans_s[-1] = spans_s[-1][0], text.time_s
            else:
                continue
            engaged = not engaged
        return spans_s

    @property
    def longest_step_s(self) -> float:
        """Between two states, short of a hole in the log."""
        rates = self.groups["body rates"]
        return float(np.clip(3 * rates.period_s, *HOLES_S)) if rates.time_s[1:].size else STEP_S

    def required_grid(self) -> tuple[Array, Array]:
        if grid := self.grid():
            return grid
        cause = f"it holds no {listed([name for name in STATE if name not in self.groups], 'or')}"
        raise InputError(self.log.path, cause, "Give a log with the whole state and the sticks")

    def grid(self) -> tuple[Array, Array] | None:
        """Times at 50 Hz but for the log's holes, and the state and sticks at each."""
        if not self.groups.keys() >= STATE.keys():
            return None
        series = [self.groups[name] for name in STATE]
        series[1] = series[1].unwrapped()
        sampled_s = series[3].time_s
        holes = np.flatnonzero(np.diff(sampled_s) > self.longest_step_s)
        runs_s = zip(
            sampled_s[np.append(0, holes + 1)], sampled_s[np.append(holes, -1)], strict=True
        )
        time_s = np.concatenate([np.arange(a, b + STEP_S / 2, STEP_S) for a, b in runs_s])
        return time_s, np.hstack([one.at(time_s) for one in series])


def overview_of(log: Log, settings: Settings, as_flown: bool = False) -> Overview:
    """With `as_flown`, a log of flightctl's has the times that `fly` showed."""
    if as_flown and isinstance(log, Recording):
        log.use_own_clock()
    header = log.header if isinstance(log, Recording) else None
    settings = header.setup.settings if header else settings
    streams = streams_of(log, settings)
    own = dict(zip(STATE, streams.series, strict=True))
    if header and header.setup.estimator == "own" and "guidance" in log:
        own = {"sticks": streams.sticks}  # The autopilot's state has another origin.
    groups = {}
    for name in GROUPS:
        cleaned = (one.cleaned() for one in _candidates(log, name, own.get(name), settings))
        if found := next((one for one in cleaned if len(one.time_s)), None):
            groups[name] = found
    if "position" not in groups and SITE in groups:
        groups["position"] = _local(groups[SITE])
    texts = sorted(texts_in(log), key=lambda text: text.time_s)
    if groups:
        time_s = max((one.time_s for one in groups.values()), key=len)
        first_s, last_s = np.quantile(time_s, [0.02, 0.98], method="nearest")
        room_s = STRAY_S + last_s - first_s
        kept = {name: one.within(first_s - room_s, last_s + room_s) for name, one in groups.items()}
        groups = {name: one for name, one in kept.items() if len(one.time_s)}
        texts = [text for text in texts if first_s - room_s < text.time_s < last_s + room_s]
    vehicle = streams.other_vehicle
    return Overview(log, settings, groups, streams.phases, texts, vehicle, streams.autopilot)


def _candidates(log: Log, name: str, own: Series | None, settings: Settings) -> Iterator[Series]:
    if own:
        yield own
    yield from (_read(log, name, source) for source in GROUPS[name].sources)
    for message, field in OLD_STICKS.items() if name == "sticks" else ():
        yield sticks_of(log.series(message, *map(field.format, settings.channels.sticks)))


def _read(log: Log, name: str, source: Source) -> Series:
    instance = INSTANCES.get(source.message, "I")
    series = log.series(source.message, *source.fields.split(), instance=instance)
    values = series.values * source.scale
    if name == "estimator status":  # PX4 has NaN for a sensor that is not in use.
        values = np.nan_to_num(values)
    known: Mask = ~np.isclose(values[:, -1], UNKNOWN.get(name, np.nan))
    if name == SITE:
        known = values[:, :2].any(axis=1) & (np.abs(values[:, 0]) <= 90)
    return Series(series.name, series.time_s[known], values[known])


def _local(sites: Series) -> Series:
    origin = Site(*sites.values[0, :2].tolist())
    places_m = np.array([offset_ned_m(origin, Site(*one)) for one in sites.values[:, :2].tolist()])
    places_m[:, 2] = sites.values[0, 2] - sites.values[:, 2]
    return sites._replace(values=places_m)

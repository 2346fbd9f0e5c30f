"""A flight in plain words: what was flown, how well, and how it ended."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from flightctl.logs.formats.recording import Recording
from flightctl.logs.overview import Overview
from flightctl.logs.sources import SITE
from flightctl.logs.texts import Text
from flightctl.report.stages import HOVER, SETTLING, Engagement
from flightctl.safety.events import Event
from flightctl.words import listed

PLANNED = {
    Event.SWITCH_DROPPED.name: "the pilot lowered the switch",
    Event.STOPPING.name: "flightctl was stopped",
}
MOST_TOLD = 3


class Verdict(NamedTuple):
    sentences: list[str]
    good: bool | None  # None where there is nothing of flightctl's to judge.

    def __str__(self) -> str:
        return " ".join(self.sentences)


def verdict_of(overview: Overview, engagements: list[Engagement]) -> Verdict:
    if engagements:
        return _of_engagements(overview, engagements)
    sentences = _by_others(overview)
    if not isinstance(overview.log, Recording):
        heard = [text for text in overview.texts if text.source == "flightctl" and text.warns]
        sentences += _warned("flightctl", heard)
        return Verdict([*sentences, "flightctl did not write this log."], None)
    refused = {text.time_s for text in overview.texts if text.name == Event.REFUSED.name}
    reasons = dict.fromkeys(
        text.text
        for text in overview.texts
        if text.source == "flightctl" and text.warns and text.name != Event.REFUSED.name
        if text.time_s in refused or not refused
    )
    opening = "flightctl refused to engage" if refused else "flightctl was never engaged"
    why = f": {'; '.join([*reasons][: 2 * MOST_TOLD])}" if reasons else ""
    return Verdict([f"{opening}{why}.", *sentences], False if refused else None)


def _of_engagements(overview: Overview, engagements: list[Engagement]) -> Verdict:
    unplanned = [one for one in engagements if not _planned(one)]
    sentences = [_flown(overview, engagements), *_precision(overview, engagements)]
    sentences += _warned("In flight it", [text for one in engagements for text in one.warnings])
    sentences += [_end(overview, one) for one in unplanned[-MOST_TOLD:] or engagements[-1:]]
    if unplanned:
        sentences += _motion(overview, unplanned[-1].end_s)
    if stranded := any(text.name == Event.NO_FALLBACK.name for text in overview.texts):
        sentences.append("The autopilot accepted no fallback mode.")
    sentences += _autopilots_warnings(overview, engagements[0].start_s)
    if engagements[-1].causes is None:
        sentences += _last_place(overview)
    elif unplanned:
        sentences += _ending(overview)
    finished = overview.shadow or all(stage.finished for one in engagements for stage in one.stages)
    return Verdict(sentences, finished and not (unplanned or stranded))


def duration(seconds: float) -> str:
    return f"{seconds:.{int(seconds < 10)}f} s" if seconds < 600 else f"{seconds / 60:.0f} min"


def _flown(overview: Overview, engagements: list[Engagement]) -> str:
    counts = Counter(
        stage.name if stage.finished else f"start of the {stage.name}"
        for one in engagements
        for stage in one.stages
        if stage.name not in (SETTLING, HOVER)
    )
    figures = [f"the {name}" + f" {n} times" * (n > 1) for name, n in counts.items()]
    hovered = not figures or any(s.name == HOVER for one in engagements for s in one.stages)
    total = duration(sum(one.end_s - one.start_s for one in engagements))
    times = f" in {len(engagements)} engagements" * (len(engagements) > 1)
    if overview.shadow:
        return f"The pilot flew, and flightctl shadowed for {total}{times}, sending no command."
    return f"flightctl flew {listed(['a hover'] * hovered + figures)} for {total}{times}."


def _precision(overview: Overview, engagements: list[Engagement]) -> list[str]:
    stages = [stage for one in engagements for stage in one.stages]
    stages = [stage for stage in stages if stage.name != SETTLING] or stages
    if not stages or overview.shadow:
        return []
    weights = [stage.end_s - stage.start_s for stage in stages]
    error_m = np.average([stage.error_m**2 for stage in stages], weights=weights) ** 0.5
    worst_m = max(stage.worst_error_m for stage in stages)
    return [
        f"By its own estimate it stayed {error_m:.2f} m from the ideal path (RMS), "
        f"and {worst_m:.2f} m at worst."
    ]


def _planned(engagement: Engagement) -> bool:
    """Whether someone meant it to end."""
    return bool(causes := engagement.causes or []) and all(one.name in PLANNED for one in causes)


def _end(overview: Overview, engagement: Engagement) -> str:
    if (causes := engagement.causes) is None:
        return f"The log ends at {engagement.end_s:.1f} s with flightctl still engaged."
    why = "; ".join(PLANNED.get(one.name, one.text) for one in causes) or "the log does not say why"
    what = "The shadowing ended" if overview.shadow else "Control was handed back"
    return f"{what} at {engagement.end_s:.1f} s: {why}."


def _motion(overview: Overview, time_s: float) -> list[str]:
    names = "position", "attitude", "velocity", "body rates"
    if not overview.groups.keys() >= {*names}:
        return []
    place, angles, velocity, rates = (
        overview.groups[name].held_at(np.array([time_s]))[0] for name in names
    )
    tilt_deg = np.degrees(np.arccos(np.cos(angles[0]) * np.cos(angles[1])))
    return [
        f"It was then {-place[2]:.1f} m up, at {np.linalg.norm(velocity):.1f} m/s, tilted by "
        f"{tilt_deg:.0f}° and turning at {np.degrees(np.linalg.norm(rates)):.0f}°/s."
    ]


def _by_others(overview: Overview) -> list[str]:
    start_s, end_s = overview.span_s
    vehicle = f" of {overview.vehicle}" if overview.vehicle else ""
    opening = f"This log{vehicle} covers {duration(end_s - start_s)}"
    opening += f", from {start_s:.0f} s to {end_s:.0f} s" * (abs(start_s) >= 1)
    if not overview.groups:
        return [f"This log{vehicle} holds no record of motion."]
    flying = [phase for phase in overview.phases if phase.flying]
    modes = [*dict.fromkeys(phase.mode for phase in flying)]
    if flying:
        flown = duration(sum(phase.end_s - phase.start_s for phase in flying))
        opening += f", with {flown} under way in {listed(modes)}"
    sentences = [opening + ", and shows no flight" * bool(overview.phases and not flying) + "."]
    position = overview.groups.get("position")
    if flying and position and np.ptp(position.values, 0).max() > 2:
        north, east, down = (position.values - position.values[0]).T
        reach = f"It went {np.hypot(north, east).max():.0f} m from its start"
        sentences.append(f"{reach}, and {abs(down.min()):.0f} m above it.")
    return [*sentences, *_autopilots_warnings(overview, start_s), *_ending(overview)]


def _autopilots_warnings(overview: Overview, from_s: float) -> list[str]:
    told = (text for text in overview.texts if text.source == "autopilot" and text.warns)
    return _warned("The autopilot", [text for text in told if text.time_s >= from_s])


def _warned(who: str, warnings: list[Text]) -> list[str]:
    count = f"{len(warnings)} warnings, the last" if warnings[1:] else "one warning,"
    return [f"{who} gave {count} at {one.time_s:.1f} s: “{one.text}”." for one in warnings[-1:]]


def _ending(overview: Overview) -> list[str]:
    if not overview.phases or not (last := overview.phases[-1]).flying:
        return []
    if overview.log.format == "CSV":  # It may be any part of a flight.
        return []
    return [f"The log ends while it is still under way, in {last.mode}.", *_last_place(overview)]


def _last_place(overview: Overview) -> list[str]:
    if known := overview.groups.get(SITE):
        place = "{:.7f}°, {:.7f}°, at an altitude of {:.1f} m".format(*known.values[-1])
    elif known := overview.groups.get("position"):
        north, east, down = known.values[-1]
        place = f"{north:.1f} m north, {east:.1f} m east and {-down:.1f} m up"
    else:
        return []
    return [f"Its last position, at {known.time_s[-1]:.1f} s, is {place}."]

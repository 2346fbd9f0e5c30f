"""A flight in plain words: what was flown, how well, and how it ended."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from flightctl.logs.formats.recording import Recording
from flightctl.logs.overview import SITE, Overview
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
        ends = [_end(one) for one in engagements]
        bad = [words for words, planned in ends if not planned]
        stages = [stage for one in engagements for stage in one.stages]
        sentences = [_flown(overview, engagements), *_precision(overview, engagements)]
        sentences += bad[-MOST_TOLD:] or [ends[-1][0]]
        if any(text.name == Event.NO_FALLBACK.name for text in overview.texts):
            bad.append("The autopilot accepted no fallback mode.")
            sentences.append(bad[-1])
        if engagements[-1].causes is None:
            sentences += _last_place(overview)
        return Verdict(sentences, not bad and all(stage.finished for stage in stages))
    sentences = _by_others(overview)
    if not isinstance(overview.log, Recording):
        return Verdict([*sentences, "flightctl did not fly it."], None)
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


def _end(engagement: Engagement) -> tuple[str, bool]:
    """In words, and whether someone meant it."""
    if (causes := engagement.causes) is None:
        return f"The log ends at {engagement.end_s:.1f} s with flightctl still engaged.", False
    why = "; ".join(PLANNED.get(one.name, one.text) for one in causes) or "the log does not say why"
    planned = bool(causes) and all(one.name in PLANNED for one in causes)
    return f"Control was handed back at {engagement.end_s:.1f} s: {why}.", planned


def _by_others(overview: Overview) -> list[str]:
    start_s, end_s = overview.span_s
    vehicle = f" of {overview.vehicle}" if overview.vehicle else ""
    opening = f"This log{vehicle} covers {duration(end_s - start_s)}"
    if not overview.groups:
        return [f"This log{vehicle} holds no record of motion."]
    flying = [phase for phase in overview.phases if phase.flying]
    modes = [*dict.fromkeys(phase.mode for phase in flying)]
    if flying:
        flown = duration(sum(phase.end_s - phase.start_s for phase in flying))
        opening += f", with {flown} under way in {listed(modes)}"
    sentences = [opening + ", and shows no flight" * bool(overview.phases and not flying) + "."]
    if (
        flying
        and (position := overview.groups.get("position"))
        and np.ptp(position.values, 0).max() > 2
    ):
        north, east, down = (position.values - position.values[0]).T
        reach = f"It went {np.hypot(north, east).max():.0f} m from its start"
        sentences.append(f"{reach}, and {abs(down.min()):.0f} m above it.")
    if warnings := [text for text in overview.texts if text.warns and text.source == "autopilot"]:
        count = f"{len(warnings)} warnings, the last" if warnings[1:] else "one warning,"
        last = warnings[-1]
        sentences.append(f"The autopilot gave {count} at {last.time_s:.1f} s: “{last.text}”.")
    if flying and flying[-1] is overview.phases[-1] and overview.log.format != "CSV":
        sentences += ["The log ends while it is still under way.", *_last_place(overview)]
    return sentences


def _last_place(overview: Overview) -> list[str]:
    if site := overview.groups.get(SITE):
        return ["Its last position is {:.7f}°, {:.7f}°, at {:.1f} m.".format(*site.values[-1])]
    if position := overview.groups.get("position"):
        north, east, down = position.values[-1]
        return [
            f"Its last position is {north:.1f} m north, {east:.1f} m east and {-down:.1f} m up."
        ]
    return []

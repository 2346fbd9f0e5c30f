"""A flight in plain words: what was flown, how well, and how it ended."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from flightctl.logs.formats.recording import Recording
from flightctl.logs.overview import Overview
from flightctl.report.account import (
    account_of,
    duration,
    ending_of,
    last_place_of,
    motion_at,
    warned,
    warnings_of,
)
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
    sentences = account_of(overview)
    if not isinstance(overview.log, Recording):
        sentences += warned("flightctl", warnings_of(overview, "flightctl"))
        return Verdict([*sentences, "`flightctl fly` did not write this log."], None)
    refused = {text.time_s for text in overview.texts if text.name == Event.REFUSED.name}
    reasons = dict.fromkeys(
        text.text
        for text in warnings_of(overview, "flightctl")
        if text.name != Event.REFUSED.name and (text.time_s in refused or not refused)
    )
    opening = "flightctl refused to engage" if refused else "flightctl was never engaged"
    why = f": {'; '.join([*reasons][: 2 * MOST_TOLD])}" if reasons else ""
    return Verdict([f"{opening}{why}.", *sentences], False if refused else None)


def _of_engagements(overview: Overview, engagements: list[Engagement]) -> Verdict:
    unplanned = [one for one in engagements if not _planned(one)]
    sentences = [_flown(overview, engagements), *_precision(overview, engagements)]
    sentences += warned("In flight it", [text for one in engagements for text in one.warnings])
    sentences += [_end(overview, one) for one in unplanned[-MOST_TOLD:] or engagements[-1:]]
    if unplanned:
        sentences += motion_at(overview, unplanned[-1].end_s)
    if stranded := any(text.name == Event.NO_FALLBACK.name for text in overview.texts):
        sentences.append("The autopilot accepted no fallback mode.")
    sentences += warned("The autopilot", warnings_of(overview, "autopilot", engagements[0].start_s))
    if engagements[-1].causes is None:
        sentences += last_place_of(overview)
    elif unplanned:
        sentences += ending_of(overview)
    finished = overview.shadow or all(stage.finished for one in engagements for stage in one.stages)
    return Verdict(sentences, finished and not (unplanned or stranded))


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
    """Settling counts only in an engagement that got no further."""
    stages = []
    for one in engagements:
        stages += [stage for stage in one.stages if stage.name != SETTLING] or one.stages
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

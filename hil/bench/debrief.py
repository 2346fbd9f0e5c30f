"""What the other end did in a flight that no scenario judges."""

from typing import NamedTuple

from flightctl.paths.maneuver import FIGURES, choose
from flightctl.paths.plan import Plan
from flightctl.safety.events import Event
from flightctl.state import RATE_HZ
from hil.bench.score import Score, score
from hil.bench.trial import Trial


class Debrief(NamedTuple):
    lines: list[str]
    passed: bool = False
    score: Score | None = None


def debrief(trial: Trial, maneuver: str, plan: Plan, size: float) -> Debrief:
    account = trial.account
    if not account.heard:
        return Debrief(["No runtime was heard."])
    if not account.engagements:
        if account.told[Event.ENGAGED] or not account.told:
            return Debrief(["The other end only watched, as `record` and `fly --shadow` do."], True)
        return Debrief([f"The runtime did not engage{account.why_not}."])
    lines = [f"The runtime {handback}." for handback in account.handbacks]
    if trial.held:
        lines.append("The runtime held the aircraft throughout.")
    elif not lines:
        lines.append(f"Its commands were in force until {max(trial.truth.overridden_s, 0):.2f} s.")
    figures = account.told[Event.FIGURE_STARTED]
    if plan.leg or not figures:
        found = _score(trial, plan, size)
    else:  # We expected a hover, and its distance from one says nothing.
        scores = {one: _score(trial, choose(one, size).plan, size) for one in FIGURES}
        known = [(name, one) for name, one in scores.items() if one and one.completed]
        if not known or figures > 1:
            hint = "To have one figure measured, give the --maneuver and --size of `fly`."
            return Debrief([*lines, hint], trial.held)
        maneuver, found = known[0]
    if not found:
        return Debrief(lines)
    missed = "" if found.completed else ", and a corner or a turn was missed"
    lines.append(f"Error ({maneuver}): {found.error_m:.3f} m{missed}.")
    return Debrief(lines, trial.held and found.completed, found)


def _score(trial: Trial, plan: Plan, size: float) -> Score | None:
    """Up to the first hand-back, after which the flying is the pilot's."""
    until_s = max(min([trial.truth.overridden_s, *trial.account.releases_s]), 0)
    flown = trial.flown[: round(until_s * RATE_HZ) + 1]
    return score(plan, flown[:, :4], flown[:, 4:], size)

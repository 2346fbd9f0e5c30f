"""All that is shown of one flight."""

from dataclasses import dataclass, replace

import numpy as np

from flightctl.files import name_of
from flightctl.logs.formats.recording import Recording
from flightctl.logs.logged import setup_for_rerun
from flightctl.logs.overview import Overview
from flightctl.logs.series import Series
from flightctl.logs.whatif.open_loop import open_loop
from flightctl.model.file import Model
from flightctl.report.forecast import forecasts
from flightctl.report.stages import Engagement, engagements_of
from flightctl.report.verdict import Verdict, verdict_of


@dataclass(frozen=True)
class Review:
    overview: Overview
    engagements: list[Engagement]
    verdict: Verdict
    forecast: Series | None

    @property
    def name(self) -> str:
        return name_of(self.overview.log.path)

    @property
    def start_s(self) -> float:
        """The moment by which two flights are laid over each other."""
        starts_s = [one.start_s for one in self.engagements]
        starts_s += [phase.start_s for phase in self.overview.phases if phase.flying]
        return [*starts_s, self.overview.span_s[0]][0]


def review_of(overview: Overview, model: Model | None = None) -> Review:
    overview = _with_guidance(overview)
    engagements, forecast = engagements_of(overview), None
    if source := model or (overview.setup and overview.setup.policy):
        phases = (one for one in overview.phases if one.flying and one.mode == source.origin.mode)
        forecast = forecasts(overview, source.dynamics, [phase[:2] for phase in phases])
    verdict = verdict_of(overview, engagements)
    return Review(overview, engagements, verdict, forecast)


def _with_guidance(overview: Overview) -> Overview:
    """The first version did not log where the policy steered, so that is worked out again."""
    log = overview.log
    if not (isinstance(log, Recording) and log.header and "commands" in log) or "guidance" in log:
        return overview
    again = open_loop(overview, setup_for_rerun(log.header), (-np.inf, np.inf)).overview
    if "guidance" not in again.log:
        return overview
    log.add_table("guidance", again.log["guidance"])
    return replace(overview, groups=again.groups | overview.groups)

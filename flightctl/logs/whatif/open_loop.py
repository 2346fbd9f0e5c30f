"""What another policy, path or setting would have commanded, given the states that were logged."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from flightctl.errors import InputError
from flightctl.logs.formats.recording import Recording
from flightctl.logs.logged import logged_calls
from flightctl.logs.overview import Overview, overview_in
from flightctl.logs.recording import Entry, Recorder
from flightctl.logs.rerun import Rerun
from flightctl.logs.series import Span, during
from flightctl.logs.streams.suitability import BY_STICKS
from flightctl.logs.whatif.standin import OF_THE_LINK, StandIn, for_stand_in
from flightctl.runtime.calls import Call
from flightctl.runtime.setup import Setup
from flightctl.safety.events import Event


class WhatIf(NamedTuple):
    overview: Overview  # Of the log that this flight would have left.
    objections: dict[Event, float]  # When each would first have ended it.


def open_loop(overview: Overview, setup: Setup, span_s: Span) -> WhatIf:
    """Engaged as flightctl was or, in another's log, wherever the sticks flew within the span."""
    unfounded = [Event.MODEL_MISMATCH]  # It looks for answers to its own commands.
    if isinstance(overview.log, Recording) and overview.setup:
        rerun = Rerun(setup)
        calls: Iterator[Call] = map(rerun.follow, logged_calls(overview.log))
    else:
        rerun = Rerun(setup := for_stand_in(setup, shadow=True))
        calls = _shadowing(overview, setup, rerun, span_s)
        unfounded += OF_THE_LINK
    flown = recorded(setup, calls)
    return WhatIf(flown, {e: at_s for e, at_s in rerun.objections.items() if e not in unfounded})


def recorded(setup: Setup, calls: Iterable[Call]) -> Overview:
    data = Recorder(setup, 1e9).encode(Entry(*numbered) for numbered in enumerate(calls))
    return overview_in(data, Path("what-if"), setup.settings, as_flown=True)


def flown_spans(overview: Overview) -> list[Span]:
    """flightctl's engagements, or else the flights by the sticks, or else all there is."""
    flying = [phase for phase in overview.phases if phase.flying]
    phases = [phase for phase in flying if phase.mode in BY_STICKS] or flying
    return overview.engagements_s or [phase[:2] for phase in phases] or [overview.span_s]


def _shadowing(overview: Overview, setup: Setup, rerun: Rerun, span_s: Span) -> Iterator[Call]:
    time_s, rows = overview.grid()
    chosen = flown_spans(overview) if np.isinf(span_s[0]) else [span_s]
    engaged = during(chosen, time_s) & (time_s < span_s[1])
    if not engaged.any():
        cause = "it holds no state within that time"
        raise InputError(overview.log.path, cause, "Choose --from and --to by its report")
    autopilot = StandIn(setup.settings, setup.policy.origin.mode)
    # The core gets a moment before each engagement, to measure the link.
    for step in np.flatnonzero(np.convolve(engaged, np.ones(101), "full")[50:-50]).tolist():
        now_s = float(time_s[step])
        yield rerun.call(autopilot.frames(now_s, rows[step].tolist()), now_s, bool(engaged[step]))

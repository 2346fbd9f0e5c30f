"""Flying on from a moment of a log, in a model, under the disturbances that the flight met.

A disturbance is whatever took the logged state elsewhere than the model's step would have: wind,
the model's own errors and the estimator's. The logged sticks would thus fly the logged flight.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from flightctl.arrays import Array
from flightctl.errors import InputError
from flightctl.link.framer import Frame
from flightctl.link.messages import OUR_COMPONENT
from flightctl.link.pulses import stick_of
from flightctl.logs.formats.recording import Recording
from flightctl.logs.logged import overridden_us
from flightctl.logs.overview import Overview
from flightctl.logs.rerun import Rerun
from flightctl.logs.series import Span
from flightctl.logs.streams.common import sticks_of
from flightctl.logs.whatif.open_loop import WhatIf, flown_spans, recorded
from flightctl.logs.whatif.standin import OF_THE_LINK, StandIn, for_stand_in
from flightctl.maths import rotation_of
from flightctl.model.curve import effects
from flightctl.model.dynamics import Dynamics
from flightctl.model.predict import accelerations_of, advance
from flightctl.runtime.calls import Call
from flightctl.runtime.setup import Setup
from flightctl.state import RATE_HZ, STEP_S, as_sticks, row_of, state_of
from hil.aircraft.base import CALM
from hil.aircraft.memory import ModelMemory

LEAD_IN_STEPS = 3 * RATE_HZ  # For the model's lags to settle, and the core to measure the link.
LONGEST_ECHO_STEPS = 5
LOST_M, LOST_RADPS = 1000.0, 30.0


def closed_loop(overview: Overview, setup: Setup, dynamics: Dynamics, span_s: Span) -> WhatIf:
    """By default from the first engagement to its end. Within one, the path goes on as it was."""
    time_s, rows = overview.grid()
    first, start, stop = _steps(overview, time_s, span_s)
    steps = slice(max(first - LEAD_IN_STEPS, 0), stop)
    rerun = Rerun(setup := for_stand_in(setup, shadow=False))
    moments_s = float(time_s[first]), float(time_s[start])
    calls = _flown(overview, setup, dynamics, rerun, time_s[steps], rows[steps], moments_s)
    flown = recorded(setup, calls)
    objections = {
        event: at_s
        for event, at_s in rerun.objections.items()
        if at_s >= time_s[start] and event not in OF_THE_LINK
    }
    return WhatIf(flown, objections)


def _steps(overview: Overview, time_s: Array, span_s: Span) -> tuple[int, int, int]:
    """Those at which it engages, begins to fly on, and has ended."""
    spans_s = flown_spans(overview)
    start_s = spans_s[0][0] if np.isinf(span_s[0]) else span_s[0]
    engaged_s, end_s = next((s for s in spans_s if s[0] <= start_s < s[1]), (start_s, np.inf))
    if not overview.engagements_s:
        engaged_s = start_s
    if np.isfinite(span_s[1]):
        end_s = span_s[1]
    elif np.isfinite(end_s) and (commands := overview.groups.get("commands")):
        end_s = commands.within(start_s, end_s).time_s.max(initial=start_s) + STEP_S / 2
    moments_s = engaged_s - STEP_S / 2, start_s - STEP_S / 2, end_s
    first, start, stop = time_s.searchsorted(moments_s).tolist()
    holes = start + 1 + np.flatnonzero(np.diff(time_s[start:stop]) > overview.longest_step_s)
    if (stop := min([stop, *holes])) - start < 2:
        cause = f"it holds no state to fly on from at {start_s:.2f} s"
        raise InputError(overview.log.path, cause, "Choose --from and --to by its report")
    return first, start, stop


class Stepper:
    def __init__(self, dynamics: Dynamics, row: Array) -> None:
        state, sticks = state_of(row.tolist()), as_sticks(row[12:].tolist())
        self._memory = ModelMemory(
            dynamics, state.rates_body_radps, effects(dynamics.curves, sticks)
        )
        self._models = dynamics.local_models

    def next(self, row: Array) -> Array:
        """The 12 numbers that the model expects after this state and these sticks."""
        numbers = row.tolist()
        state = state_of(numbers)
        rotation = rotation_of(state.attitude)
        inputs = self._memory.step(state, rotation, CALM, as_sticks(numbers[12:]))
        body = accelerations_of(self._models, inputs)
        return np.array(row_of(advance(state, rotation, body, STEP_S)))


def _flown(
    overview: Overview,
    setup: Setup,
    dynamics: Dynamics,
    rerun: Rerun,
    time_s: Array,
    rows: Array,
    moments_s: Span,
) -> Iterator[Call]:
    (engaged_s, start_s), row = moments_s, rows[0].copy()
    commands = overview.groups.get("commands")
    later_s = commands.within(engaged_s - STEP_S, engaged_s + 1).time_s if commands else ()
    echoed_s = next(iter(later_s), engaged_s) - STEP_S / 2  # The autopilot debounces its switch.
    autopilot = StandIn(setup.settings, setup.policy.origin.mode)
    choices = _choices(overview, time_s)
    logged, ours = Stepper(dynamics, row), Stepper(dynamics, row)
    on_the_line: deque[tuple[int, ...]] = deque(maxlen=_echo_steps(overview, time_s, rows))
    for step, now_s in enumerate(time_s.tolist()):
        frames = autopilot.frames(now_s, row.tolist()) + choices.get(step, [])
        yield (call := rerun.call(frames, now_s, now_s >= engaged_s))
        if step + 1 == len(rows):
            return
        on_the_line.append(call.pulses_us or overridden_us(call, setup.settings))
        strayed = ours.next(row) - logged.next(rows[step])
        row = rows[step + 1].copy()
        if now_s >= start_s:
            row[:12] += strayed
        in_force = now_s + STEP_S >= echoed_s and (now_s >= start_s or not call.pulses_us)
        if in_force and on_the_line[0]:
            row[12:] = [*map(stick_of, on_the_line[0])]
        if not (np.abs(strayed[:3]).max() < LOST_M and np.abs(row[9:12]).max() < LOST_RADPS):
            return


def _echo_steps(overview: Overview, time_s: Array, rows: Array) -> int:
    """How long a command took to be in force."""
    if not (commands := overview.groups.get("commands")) or overview.shadow:
        return 1
    sticks = sticks_of(commands).held_at(time_s + STEP_S / 2)
    steps = range(1, min(LONGEST_ECHO_STEPS, len(rows)))
    return min(steps, key=lambda n: np.median(np.abs(sticks[:-n] - rows[n:, 12:]).sum(1)))


def _choices(overview: Overview, time_s: Array) -> dict[int, list[Frame]]:
    """The operator's choices of a manoeuvre, by step."""
    choices: dict[int, list[Frame]] = {}
    if isinstance(log := overview.log, Recording):
        rows = log.rows(*(name for name in log if name.startswith(("COMMAND_", "PARAM_SET"))))
        steps = time_s.searchsorted(log.time_s[rows] - STEP_S / 2).tolist()
        for step, frame in zip(steps, log.frames(rows), strict=True):
            if frame.decode().target_component == OUR_COMPONENT:
                choices[step] = [frame]
    return choices

"""Whether a model is good enough to train on, and if not, what to fly."""

from typing import NamedTuple

import msgspec
import numpy as np

from flightctl.arrays import Array
from flightctl.link.pulses import UNIT_US
from flightctl.logs.flight import spans_of
from flightctl.logs.series import rms
from flightctl.model.dynamics import Dynamics, Rows
from flightctl.model.file import Problem
from flightctl.state import CONTROLS, RATE_HZ, STEP_S
from hil.identify.samples import Samples
from hil.validate.response import Hovering

ENOUGH_S, FLY_MORE = 60.0, "Fly the whole flight card: six minutes are best"
MOVE_STEPS = 10
LEAST_MOVEMENT = 0.02  # 10 µs: below a stock dead zone, and no more than a pilot's corrections.
LEAST_ANSWER, LIVELY_ANSWER = 0.003, 0.1
MOST_UNCERTAINTY = 0.15
LEAST_CORRELATION = 0.6
LOOP_RADPS = np.array([2.0, 4.0, 8.0])  # Where a policy's loops close.
SLOWEST_STICKS_HZ = 16
MOST_HOVER_TILT_RAD, FARTHEST_TRIM = 0.25, 0.85


class Evidence(NamedTuple):
    """For each stick."""

    movement: Array  # The RMS of its change over 0.2 s.
    answer: Array  # The RMS motion that this gives its own axis, in rad/s or m/s.
    uncertainty: Array  # The refits' relative spread, in its own axis's response.
    correlation: Array  # Of that axis's forecasts with held-out flight.


def evidence_of(
    samples: Samples, dynamics: Dynamics, refits: list[list[Rows]], correlation: Array
) -> Evidence:
    rows = np.flatnonzero(samples.usable)
    moves = samples.sticks[rows] - samples.sticks[rows - MOVE_STEPS]
    movement = rms(moves)
    others = (msgspec.structs.replace(dynamics, coefficients=refit) for refit in refits)
    own, *responses = (Hovering(one).responses(LOOP_RADPS) for one in (dynamics, *others))
    spread = np.abs(np.array(responses) - own) / (np.abs(own) + 1e-9)
    uncertainty = np.sqrt((spread**2).mean(axis=(0, 1)))
    return Evidence(movement, movement * np.abs(own[1]), uncertainty, correlation)


def problems_of(samples: Samples, dynamics: Dynamics, evidence: Evidence) -> list[Problem]:
    problems = []
    if (flown_s := samples.settled.sum() * STEP_S) < ENOUGH_S:
        cause = f"only {flown_s:.0f} s are usable flight, and a policy needs {ENOUGH_S:.0f} s"
        problems.append(Problem("duration", cause, FLY_MORE))
    if (rate_hz := _update_rate_hz(samples.sticks)) < SLOWEST_STICKS_HZ:
        cause = f"the sticks change only at {rate_hz:.0f} Hz, so their logged values are stale"
        problems.append(Problem("sticks", cause, "Log them at 50 Hz, as `flightctl record` does"))
    for control, *figures in zip(CONTROLS, *evidence, strict=True):
        if weakness := _weakness(control, *figures):
            remedy = f"Fly slow-to-fast sweeps and doublets on the {control} stick, for 30 s"
            problems.append(Problem(control, weakness, remedy))
    unexplained = (evidence.correlation < LEAST_CORRELATION) & (evidence.movement > LEAST_MOVEMENT)
    if unexplained.sum() >= 3 and not any(channel.delay_steps for channel in dynamics.channels):
        cause = "the motion seems to come before the sticks, as if they were logged late"
        problems.append(Problem("timing", cause, "Check that all columns share one clock"))
    tilt_rad = np.hypot(dynamics.hover_roll_rad, dynamics.hover_pitch_rad)
    trim = max(map(abs, dynamics.trim))
    if not problems and (tilt_rad > MOST_HOVER_TILT_RAD or trim > FARTHEST_TRIM):
        cause = (
            "the model finds no hover with the aircraft near level and the sticks off their stops"
        )
        remedy = "Check the log's axes and units, and include a hover"
        problems.append(Problem("trim", cause, remedy))
    return problems


def _weakness(
    control: str, movement: float, answer: float, uncertainty: float, correlation: float
) -> str | None:
    # A lively aircraft needs less stick, down to what the radio can still resolve.
    if movement < LEAST_MOVEMENT / (2 if answer > LIVELY_ANSWER else 1):
        moved_us = int(10 * UNIT_US * movement) / 10
        figures = f"{moved_us} µs in 0.2 s, of {UNIT_US * LEAST_MOVEMENT:.0f} needed"
        return f"the {control} stick was barely moved ({figures})"
    if answer < LEAST_ANSWER:
        return f"the aircraft does not answer the {control} stick, or that axis was not logged"
    if uncertainty > MOST_UNCERTAINTY:
        return f"the response to the {control} stick is known only to within {uncertainty:.0%}"
    if correlation < LEAST_CORRELATION:
        return (
            f"the {control} stick predicts held-out flight poorly (correlation {correlation:.2f})"
        )
    return None


def _update_rate_hz(sticks: Array) -> float:
    """A slow receiver or logger repeats its values, so they move in steps with rests between."""
    changes = np.abs(np.diff(sticks, axis=0)).max(axis=1)
    moving = changes > 0.005
    moves = spans_of(moving)
    # Resampling may spread one step over two samples. Longer moves show a faster source.
    smooth = sum(move.stop - move.start for move in moves if move.stop - move.start > 2)
    # So do rests in which the sticks creep on, as they do under a quiet hand.
    creeping = changes[~moving].sum() > 0.5 * changes.sum()
    if len(moves) < 100 or smooth > 0.1 * moving.sum() or creeping:
        return RATE_HZ
    return RATE_HZ / float(np.quantile(np.diff([move.start for move in moves]), 0.25))

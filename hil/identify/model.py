"""From flights to a model with its verdict."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from flightctl.errors import InputError
from flightctl.logs.flight import LONGEST_FLIGHT_S, Flight
from flightctl.model.file import Model, Origin, Source
from flightctl.state import STEP_S
from hil.identify.fit import Fit
from hil.identify.offset import aligned, position_lag_s, velocity_lag_steps
from hil.identify.samples import Samples
from hil.validate.held_out import (
    HeldOut,
    correlations,
    held_out_part,
    quarter_by_quarter,
    with_own_winds,
)
from hil.validate.verdict import FLY_MORE, Evidence, evidence_of, problems_of

SHORTEST_S = 20.0
MOST_FLIGHTS = 20


class Identified(NamedTuple):
    model: Model
    fit: Fit
    held_out: HeldOut
    evidence: Evidence


def identify(flights: Sequence[Flight], tests: Sequence[Flight] = ()) -> Identified:
    """Fit to all of the flights. Without `tests`, a second fit is judged on a part left out."""
    _check_alike(flights, tests)
    samples, lags_steps = _samples(flights)
    if tests:
        fit, (others, _) = Fit(samples), _samples(tests)
        held_out = HeldOut(fit, with_own_winds(fit, others), others.settled)
    else:
        part = held_out_part(samples)
        with ThreadPoolExecutor(2) as pool:
            fit, partial = pool.map(Fit, (samples, samples.without(part)))
        held_out = HeldOut(partial, partial.seen, part)
    if not len(held_out.resets):
        cause = "gaps cut the flight into pieces of a few seconds"
        raise InputError(_names(tests or flights), cause, "Log over a link that loses less")
    on_axis = held_out.on_axis(fit.models) if tests else quarter_by_quarter(fit)
    refits = [np.asarray(models.coefficients).tolist() for models in fit.refits()]
    evidence = evidence_of(samples, fit.dynamics, refits, correlations(on_axis))
    winds = fit.structure.winds_ned_mps.tolist()
    sources = [
        Source(
            flight.name,
            flight.sha256,
            round(flight.duration_s, 2),
            (north, east),
            lag * STEP_S,
            position_lag_s(flight),
        )
        for flight, (north, east), lag in zip(flights, winds, lags_steps, strict=True)
    ]
    calibration = {name: value for flight in flights for name, value in flight.calibration.items()}
    model = Model(
        origin=Origin(sources, flights[0].autopilot, flights[0].mode, calibration),
        problems=problems_of(samples, fit.dynamics, evidence),
        bandwidth_mps=None if math.isinf(fit.bandwidth_mps) else fit.bandwidth_mps,
        noise=fit.noise,
        dynamics=fit.dynamics,
        refits=refits,
    )
    return Identified(model, fit, held_out, evidence)


def _samples(flights: Sequence[Flight]) -> tuple[Samples, list[int]]:
    lags_steps = list(map(velocity_lag_steps, flights))
    samples = Samples(list(map(aligned, flights, lags_steps)))
    if (usable_s := samples.usable.sum() * STEP_S) < SHORTEST_S:
        cause = f"only {usable_s:.0f} s are usable flight, which is too short"
        raise InputError(_names(flights), cause, FLY_MORE)
    return samples, lags_steps


def _check_alike(flights: Sequence[Flight], tests: Sequence[Flight]) -> None:
    """One model cannot describe two aircraft, and the autopilot's settings are part of one."""
    everything = [*flights, *tests]
    names = _names(everything)
    flown_s = sum(flight.duration_s for flight in everything)
    if len(everything) > MOST_FLIGHTS or flown_s > LONGEST_FLIGHT_S:
        cause = f"that is over {MOST_FLIGHTS} logs or {LONGEST_FLIGHT_S // 3600} hours of flight"
        raise InputError(names, cause, "Give fewer logs")
    if len({flight.sha256 for flight in everything}) < len(everything):
        raise InputError(names, "the same log is given twice", "Give each log once")
    if len(modes := {f"{flight.mode} on {flight.autopilot}" for flight in everything}) > 1:
        cause = f"they were flown in different modes ({' and '.join(sorted(modes))})"
        raise InputError(names, cause, "Give logs of one mode")
    seen: dict[str, float] = {}
    for name, value in (item for flight in everything for item in flight.calibration.items()):
        if seen.setdefault(name, value) != value:
            cause = f"{name} is {seen[name]:g} in one and {value:g} in another"
            raise InputError(names, cause, "Give logs flown with the same radio settings")


def _names(flights: Sequence[Flight]) -> str:
    return ", ".join(flight.name for flight in flights)

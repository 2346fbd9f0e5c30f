"""A learned model with its regression solved afresh at each step, which needs its logs."""

import functools
from collections.abc import Sequence

import numpy as np

from flightctl.errors import InputError
from flightctl.logs.flight import Flight
from flightctl.maths import Vector
from flightctl.model.file import Model
from flightctl.model.predict import LocalModels
from hil.aircraft.hangar import Hangar
from hil.aircraft.learned import Learned
from hil.identify.local import Regression
from hil.identify.model import identify


def exact_hangar(model: Model, flights: Sequence[Flight]) -> Hangar:
    by_digest = {flight.sha256: flight for flight in flights}
    if by_digest.keys() != {log.sha256 for log in model.origin.logs}:
        names = ", ".join(log.name for log in model.origin.logs)
        given = ", ".join(flight.name for flight in flights)
        raise InputError(given, "the model was not learned from just these logs", f"Give {names}")
    again, fit, *_ = identify([by_digest[log.sha256] for log in model.origin.logs])
    solver = functools.partial(_solved, fit.regression, fit.bandwidth_mps)
    return Hangar(functools.partial(Learned, again, solver=solver), model.origin.calibration)


def _solved(regression: Regression, bandwidth_mps: float, airspeed_mps: Vector) -> LocalModels:
    coefficients = regression.coefficients(np.array([airspeed_mps]), bandwidth_mps)
    return LocalModels([airspeed_mps], 1.0, coefficients.tolist())

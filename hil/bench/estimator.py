"""The autopilot's estimate: the truth, its usual error, and its faults."""

import math
import operator

import numpy as np

from flightctl.maths import add, scale
from flightctl.state import STEP_S, State, row_of
from hil.aircraft.base import ZERO
from hil.aircraft.noise import SENSOR_SIGMA, SENSOR_TIME_S, endless
from hil.bench.conditions import HEALTHY, Sensors


class Estimator:
    def __init__(self, random: np.random.Generator) -> None:
        self._errors = endless(random, SENSOR_SIGMA, SENSOR_TIME_S)
        self._last: list[float] = []
        self._drift_m = ZERO

    def row(self, state: State, faults: Sensors) -> list[float]:
        """The 12 numbers of a log."""
        row = list(map(operator.add, row_of(state), next(self._errors)))
        if faults != HEALTHY.sensors:
            self._drift_m = add(self._drift_m, scale(faults.drift_ned_mps, STEP_S))
            offsets = (
                *add(faults.offset_ned_m, self._drift_m),
                *map(math.radians, faults.offset_deg),
                *faults.offset_ned_mps,
                *ZERO,
            )
            row = list(map(operator.add, row, offsets))
        if faults.frozen and self._last:
            row = self._last
        self._last = row
        return [math.nan, *row[1:]] if faults.not_finite else row

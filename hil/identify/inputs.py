"""Where each signal lies among the regression's inputs."""

from typing import Any

import numpy as np

from flightctl.model.dynamics import ENVELOPE
from flightctl.model.predict import INPUTS, Lags

SIGNALS = np.array([name.partition(".")[0] for name in INPUTS])  # A lag is of its signal.
IS_LAG = np.array(["." in name for name in INPUTS])
AIRSPEED = np.s_[1:4]
VARIABLES = np.s_[1 : 1 + len(ENVELOPE)]  # Those that ENVELOPE names.
STICKS = np.s_[INPUTS.index("lateral") : INPUTS.index("tail") + 1]


def lags_in(inputs: Any) -> Lags:
    rates, sticks = VARIABLES.stop, STICKS.stop
    bounds = (rates, 3), (rates + 3, 3), (sticks, 4), (sticks + 4, 4), (sticks + 8, 4)
    return Lags(*(tuple(inputs[first : first + size]) for first, size in bounds))

"""How an aircraft answers its sticks, found by trying each one in calm air.

Stick signs and first gains come from here, so no airframe needs a setting.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from flightctl.arrays import Array
from flightctl.maths import turn
from flightctl.state import RATE_HZ, State, angles_of, as_sticks
from hil.aircraft.base import CALM, Aircraft

NUDGE = 0.1
LONGEST_S = 2.0


class Feel(NamedTuple):
    """Responses by step, of the four axes: tilt right, tilt forward, sink and turn right."""

    to_sticks: Array  # By step, axis and stick: the motion after a unit step of that stick.
    to_rate: Array  # By step and axis: the coast after a unit of that axis's own rate.
    to_tilt: Array  # By step and axis: what remains of a unit of that axis's own tilt.


def feel_of(make_aircraft: Callable[[], Aircraft]) -> Feel:
    def response(stick: Array, upset: Callable[[State, float], State]) -> Array:
        # Both ways, so that what the aircraft does by itself cancels.
        paths = [_path(make_aircraft(), way * stick, upset, way) for way in (NUDGE, -NUDGE)]
        return (paths[0] - paths[1]) / (2 * NUDGE)

    still = np.zeros(4)
    return Feel(
        np.stack([response(stick, lambda state, _: state) for stick in np.eye(4)], axis=2),
        np.column_stack([response(still, upset)[:, axis] for axis, upset in enumerate(_RATES)]),
        np.column_stack([response(still, upset)[:, axis] for axis, upset in enumerate(_TILTS)]),
    )


def _path(
    aircraft: Aircraft, offset: Array, upset: Callable[[State, float], State], size: float
) -> Array:
    sticks = as_sticks((aircraft.trim + offset).tolist())
    aircraft.state = upset(aircraft.state, size)
    path = []
    for _ in range(round(LONGEST_S * RATE_HZ) + 1):
        roll, pitch, yaw = angles_of(aircraft.state.attitude)
        path.append((roll, -pitch, aircraft.state.position_ned_m[2], yaw))
        aircraft.step(sticks, CALM)
    return np.unwrap(np.array(path), axis=0)


_RATES: tuple[Callable[[State, float], State], ...] = (
    lambda state, size: state._replace(rates_body_radps=(size, 0.0, 0.0)),
    lambda state, size: state._replace(rates_body_radps=(0.0, -size, 0.0)),
    lambda state, size: state._replace(velocity_ned_mps=(0.0, 0.0, size)),
    lambda state, size: state._replace(rates_body_radps=(0.0, 0.0, size)),
)
_TILTS: tuple[Callable[[State, float], State], ...] = (
    lambda state, size: state._replace(attitude=turn(state.attitude, (size, 0.0, 0.0))),
    lambda state, size: state._replace(attitude=turn(state.attitude, (0.0, -size, 0.0))),
)

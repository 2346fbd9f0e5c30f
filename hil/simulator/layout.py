"""How a model, a network and scenarios are laid out for the compiled rollout."""

from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import ArrayLike

from flightctl.arrays import Array
from flightctl.control.guidance import Guidance
from flightctl.control.network import Airframe, Network, Unit
from flightctl.control.policy import airframe_of
from flightctl.model.dynamics import ENVELOPE, Dynamics, shares_of
from flightctl.model.predict import LocalModels, Shares
from flightctl.state import as_sticks
from hil.simulator.blocks import Singles

UNIT_SIZE = len(Unit._fields)
LINK_TAPS = 6

# The rows that describe a scenario.
VELOCITY, ATTITUDE, GAINS, TRIM_ERRORS, WIND = 0, 3, 7, 11, 15
FIRST_ROW, LAST_ROW, VELOCITY_LAG_S, SETTLE_STEPS, TAPS = range(18, 23)
# The rows of each of its steps.
GUST, NOISE, SENSOR, STEP_ROWS = 0, 3, 11, 23
# Where the parts of a flattened network end.
UNITS_END, MIXER_END = 4 * UNIT_SIZE, 4 * UNIT_SIZE + 16


class Plant(NamedTuple):
    """Dynamics, as types that numba knows."""

    airframe: Airframe
    models: LocalModels
    shares: Shares
    delay_steps: tuple[int, ...]
    known: Array  # The lowest and highest of each of ENVELOPE.


class Scenarios(NamedTuple):
    """All the random numbers, in blocks of WIDTH scenarios."""

    constants: Singles  # By block, row and lane.
    noise: Singles  # By block, step, row and lane.
    steps: int
    paths: Singles  # The rows of every path, end to end.


def plant_of(dynamics: Dynamics) -> Plant:
    anchors, reach_mps, coefficients = dynamics.local_models
    return Plant(
        airframe_of(dynamics),
        LocalModels(np.array(anchors, np.float32), reach_mps, np.array(coefficients, np.float32)),
        shares_of(dynamics.lags_s),
        tuple(channel.delay_steps for channel in dynamics.channels),
        np.array([dynamics.known[name] for name in ENVELOPE]),
    )


def places_of(weight: str) -> slice:
    """Where the four units keep this weight among all the weights."""
    return slice(Unit._fields.index(weight), UNITS_END, UNIT_SIZE)


def weights_of(network: Network) -> Array:
    rest = network.leash_m, *network.guidance
    return np.concatenate([np.ravel(network.units), np.ravel(network.mixer), rest])


def network_of(units: ArrayLike, mixer: ArrayLike, rest: ArrayLike) -> Network:
    a, b, c, d = (Unit(*row) for row in np.reshape(units, (4, UNIT_SIZE)).tolist())
    e, f, g, h = map(as_sticks, np.reshape(mixer, (4, 4)).tolist())
    leash_m, *guidance = np.ravel(rest).tolist()
    return Network((a, b, c, d), (e, f, g, h), leash_m, Guidance(*guidance))


def network_from(weights: Array) -> Network:
    return network_of(*np.split(weights, [UNITS_END, MIXER_END]))


def network_in(weights: Singles) -> Network:
    """`network_from`, for compiled code."""
    units, mixer = weights[:UNITS_END].reshape(4, -1), weights[UNITS_END:MIXER_END].reshape(4, 4)
    return Network(
        (_unit(units[0]), _unit(units[1]), _unit(units[2]), _unit(units[3])),
        (as_sticks(mixer[0]), as_sticks(mixer[1]), as_sticks(mixer[2]), as_sticks(mixer[3])),
        weights[MIXER_END],
        Guidance(weights[MIXER_END + 1], weights[MIXER_END + 2]),
    )


def _unit(weights: Singles) -> Unit:
    return Unit(*to_fixed_tuple(weights, UNIT_SIZE))

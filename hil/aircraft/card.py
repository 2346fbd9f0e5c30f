"""The identification flight, as the scripted pilot flies it."""

import math
from collections.abc import Iterator

import numpy as np

from flightctl.arrays import Array
from flightctl.maths import Vector
from flightctl.state import RATE_HZ, STEP_S, as_sticks
from hil.aircraft.noise import gauss_markov
from hil.aircraft.pilot import Aim

SWEEP_RADPS = 0.6, 22.0
WIGGLE = np.array([0.25, 0.25, 0.5, 0.7])  # See Aim.wiggle.
DASH_MPS, CLIMB_MPS, PIROUETTE_RADPS = 5.0, 1.5, 1.0

# A leg's columns: velocity north, east and down, turn rate, and the four wiggles.
NORTH, EAST, DOWN, TURN = range(4)
STICKS = np.s_[4:]


def card(start_ned_m: Vector, duration_s: float, random: np.random.Generator) -> Iterator[Aim]:
    """Sweeps, doublets, dashes and pirouettes, then all at once. A short card shortens each."""
    steps = round(duration_s * RATE_HZ)

    def leg(share: float) -> Array:
        return np.zeros((round(share * steps), 8))

    legs = [leg(0.02)]
    legs += [_sweep(leg(0.09), stick) for stick in range(4)]
    legs += [_doublets(leg(0.025), stick) for stick in range(4)]
    legs += [_dash(leg(0.07), axis, DASH_MPS) for axis in (NORTH, EAST)]
    legs += [_dash(leg(0.03), DOWN, -CLIMB_MPS), _dash(leg(0.08), TURN, PIROUETTE_RADPS)]
    legs.append(_medley(np.zeros((steps - sum(map(len, legs)), 8)), random))
    plan = np.concatenate(legs)
    poses = np.cumsum(plan[:, :4], axis=0) * STEP_S + (*start_ned_m, 0.0)
    for pose, row in zip(poses.tolist(), plan.tolist(), strict=True):
        yield Aim(tuple(pose[:3]), pose[TURN], tuple(row[:3]), row[TURN], as_sticks(row[STICKS]))


def _sweep(leg: Array, stick: int) -> Array:
    phase_rad = np.cumsum(np.geomspace(*SWEEP_RADPS, len(leg))) * STEP_S
    leg[:, 4 + stick] = WIGGLE[stick] * np.sin(phase_rad)
    return leg


def _doublets(leg: Array, stick: int) -> Array:
    time_s = np.arange(len(leg)) * STEP_S % 4.0
    leg[:, 4 + stick] = 1.2 * WIGGLE[stick] * np.select([time_s < 0.6, time_s < 1.2], [1.0, -1.0])
    return leg


def _dash(leg: Array, column: int, speed: float) -> Array:
    """Out and back, slower where the leg is too short to gather speed."""
    leg[:, column] = np.sin(np.linspace(0, math.tau, len(leg)))
    leg[:, column] *= speed * min(1.0, len(leg) * STEP_S * 2.0 / (math.tau * abs(speed)))
    return leg


def _medley(leg: Array, random: np.random.Generator) -> Array:
    time_s = np.arange(len(leg)) * STEP_S
    leg[:, :4] = np.sin(np.outer(time_s, (0.41, 0.53, 0.67, 0.31))) * (2.5, 2.5, 0.7, 0.8)
    leg[:, STICKS] = gauss_markov(random, 0.5 * WIGGLE, 0.15, len(leg))
    return leg

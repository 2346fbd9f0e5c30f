"""The reference helicopter: a Yamaha R-50's published hover derivatives in a nonlinear rigid body.

The derivatives are those of Mettler, Tischler and Kanade (2002), by way of
github.com/dronefreak/system-identification-helicopter. That copy has Nv and Nw ten times larger,
which we take for typing errors. The trims, the tail's side force and the servos are our own.
"""

import math
from collections import deque
from typing import Annotated

import msgspec
import numpy as np
from scipy.linalg import expm

from flightctl.arrays import Array
from flightctl.maths import Vector, clamp, rotation_of, subtract, to_body, turn
from flightctl.model.predict import advance
from flightctl.state import CONTROLS, GRAVITY_MPS2, STEP_MS, STEP_S, Sticks, as_sticks
from flightctl.tables import Table
from hil.aircraft.base import Control, hovering

FOOT_M = 0.3048
FLAP_S, BAR_S = 0.04631, 0.3415

# Rates, rotor tilts (a, b), stabiliser-bar tilts (c, d) and the yaw gyro's feedback.
STATES = ("p", "q", "r", "a", "b", "c", "d", "gyro")
DRIVES = ("u", "v", "w", *CONTROLS)
# Each line is a time constant, and the derivative times it. Feet, seconds and radians.
PUBLISHED: dict[str, tuple[float, dict[str, float]]] = {
    "x": (1, {"u": -0.05046, "a": -32.2}),
    "y": (1, {"v": -0.1539, "b": 32.2}),
    "z": (1, {"a": -9.748, "b": -131.2, "w": -0.6141, "r": 0.9303, "collective": -45.84}),
    "p": (1, {"u": -0.1437, "v": 0.1432, "b": 166.1}),
    "q": (1, {"u": -0.05611, "v": -0.0585, "a": 82.57}),
    "r": (1, {"v": 0.03013, "p": -3.525, "w": 0.08568, "r": -4.129, "gyro": -33.07,
              "tail": 33.07, "collective": -3.329}),
    "a": (FLAP_S, {"q": -FLAP_S, "a": -1, "b": -0.1892, "c": 0.6439,
                   "lateral": 0.03127, "longitudinal": -0.1004}),
    "b": (FLAP_S, {"p": -FLAP_S, "b": -1, "a": 0.3681, "d": 0.7103,
                   "lateral": 0.1398, "longitudinal": 0.0138}),
    "c": (BAR_S, {"q": -BAR_S, "c": -1, "longitudinal": -0.2587}),
    "d": (BAR_S, {"p": -BAR_S, "d": -1, "lateral": 0.2731}),
    "gyro": (1, {"r": 2.163, "gyro": -8.258}),
}  # fmt: skip
MIRRORED = ("y", "v", "p", "r", "b", "d", "gyro", "lateral", "tail")

TRIM = (0.03, -0.02, 0.1, 0.06)
HOVER_ROLL_RAD = math.radians(3.0)  # Against the tail rotor's push to the left.
TAIL_ARM_M = 0.05  # Side force for each unit of yaw acceleration: inertia / (mass * boom).
SERVO_LAG_S, SERVO_RATE_PER_S, SERVO_DELAY_MS = 0.03, 6.0, 20
SUBSTEPS = 2
SUBSTEP_S = STEP_S / SUBSTEPS
SERVO_SHARE, SERVO_TRAVEL = -math.expm1(-SUBSTEP_S / SERVO_LAG_S), SERVO_RATE_PER_S * SUBSTEP_S


class Variant(Table, frozen=True):
    """How a helicopter differs from the reference."""

    control_power: Annotated[float, msgspec.Meta(ge=0.1, le=10)] = 1.0
    extra_delay_ms: Annotated[int, msgspec.Meta(ge=0, le=500, multiple_of=10)] = 0
    reversed: tuple[Control, ...] = ()
    opposite_rotor: bool = False
    stock_radio: bool = False


REFERENCE = Variant()


def derivatives(variant: Variant) -> Array:
    """In SI units: the three specific forces and the rates of STATES, from STATES and DRIVES."""
    rows, columns = ("x", "y", "z", *STATES), (*STATES, *DRIVES)
    matrix = np.array(
        [[PUBLISHED[r][1].get(c, 0) / PUBLISHED[r][0] for c in columns] for r in rows]
    )
    matrix[:3] *= FOOT_M
    matrix[:, len(STATES) : len(STATES) + 3] /= FOOT_M
    for name in "tail", "gyro":
        column = columns.index(name)
        matrix[1, column] -= TAIL_ARM_M * matrix[rows.index("r"), column]
    matrix[:, -4:] *= variant.control_power * _senses(variant)
    if variant.opposite_rotor:
        matrix[np.isin(rows, MIRRORED)] *= -1
        matrix[:, np.isin(columns, MIRRORED)] *= -1
    return matrix


def _senses(variant: Variant) -> Array:
    return np.array([-1.0 if name in variant.reversed else 1.0 for name in CONTROLS])


def _substep_matrix(variant: Variant) -> Array:
    """The exact solution over a substep with DRIVES held: the mean forces, then the new STATES."""
    matrix = derivatives(variant)
    system = np.zeros((3 + matrix.shape[1],) * 2)
    system[: len(matrix), 3:] = matrix
    solved: Array = expm(system * SUBSTEP_S)[: len(matrix), 3:]
    solved[:3] /= SUBSTEP_S
    return solved


class R50:
    mode = "ACRO"

    def __init__(self, variant: Variant = REFERENCE) -> None:
        side = -1.0 if variant.opposite_rotor else 1.0
        roll_rad = side * HOVER_ROLL_RAD
        self.trim = as_sticks((TRIM * _senses(variant) * (side, 1, 1, side)).tolist())
        self.state = hovering(roll_rad, 0.0)
        self._hover_mps2 = -GRAVITY_MPS2 * math.sin(roll_rad), -GRAVITY_MPS2 * math.cos(roll_rad)
        self._matrix = _substep_matrix(variant)
        self._hidden = [0.0] * (len(STATES) - 3)
        self._servos = [0.0] * 4  # From trim.
        waiting = (SERVO_DELAY_MS + variant.extra_delay_ms) * SUBSTEPS // STEP_MS
        self._delayed = deque([self.trim] * waiting)

    def step(self, sticks: Sticks, wind_ned_mps: Vector) -> None:
        for _ in range(SUBSTEPS):
            self._delayed.append(sticks)
            self._substep(self._move_servos(self._delayed.popleft()), wind_ned_mps)

    def _move_servos(self, sticks: Sticks) -> list[float]:
        """Returns their mean positions over the substep."""
        means = []
        for i, servo in enumerate(self._servos):
            # The limits are seldom met, and a call costs more than a comparison.
            stick = sticks[i] if -1 < sticks[i] < 1 else clamp(sticks[i], 1.0)
            move = SERVO_SHARE * (stick - self.trim[i] - servo)
            move = move if abs(move) < SERVO_TRAVEL else clamp(move, SERVO_TRAVEL)
            means.append(servo + move / 2)
            self._servos[i] = servo + move
        return means

    def _substep(self, servos: list[float], wind_ned_mps: Vector) -> None:
        state, half_s = self.state, SUBSTEP_S / 2
        p, q, r = state.rates_body_radps
        rotation = rotation_of(turn(state.attitude, (p * half_s, q * half_s, r * half_s)))
        airspeed = to_body(rotation, subtract(state.velocity_ned_mps, wind_ned_mps))
        solved = self._matrix.dot([p, q, r, *self._hidden, *airspeed, *servos]).tolist()
        x, y, z, next_p, next_q, next_r, *self._hidden = solved
        force = x, y + self._hover_mps2[0], z + self._hover_mps2[1]
        angular = (next_p - p) / SUBSTEP_S, (next_q - q) / SUBSTEP_S, (next_r - r) / SUBSTEP_S
        self.state = advance(state, rotation, force + angular, SUBSTEP_S)

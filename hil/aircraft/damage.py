"""Faults of the airframe. They act on sticks and state alone, so they fit every aircraft."""

import math
from typing import Annotated, get_args

from msgspec import Meta, field

from flightctl.maths import Vector, add, clamp, follow
from flightctl.state import GRAVITY_MPS2, STEP_S, Sticks, as_sticks
from flightctl.tables import Table
from hil.aircraft.base import Aircraft, Control

Amount = Annotated[float, Meta(ge=-10, le=10)]
Size = Annotated[float, Meta(ge=0.01, le=10)]
NAMES = list(enumerate(get_args(Control)))
# With no tail rotor, the main rotor's torque winds the fuselage up to this.
SPIN_RADPS, SPIN_S = 4.0, 1.0


class Damage(Table, frozen=True, omit_defaults=True):
    stuck: tuple[Control, ...] = ()
    reversed: tuple[Control, ...] = ()
    lag_s: dict[Control, Size] = field(default_factory=dict)
    travel: dict[Control, Size] = field(default_factory=dict)  # From trim.
    slip_per_s: dict[Control, Amount] = field(default_factory=dict)  # Of a linkage.
    power: Size = 1.0  # Of every control.
    mass: Annotated[float, Meta(ge=0.2, le=5)] = 1.0
    lost_tail: bool = False


class Airframe:
    """Flies an aircraft with whatever damage it has by now."""

    def __init__(self, aircraft: Aircraft) -> None:
        self._aircraft, self._servos = aircraft, aircraft.trim
        self._slips = [0.0] * 4
        self.damage: Damage | None = None

    def step(self, sticks: Sticks, wind_ned_mps: Vector) -> None:
        aircraft, damage = self._aircraft, self.damage
        if not damage:
            self._servos = sticks
            aircraft.step(sticks, wind_ned_mps)
            return
        before = aircraft.state
        self._servos = as_sticks([self._servo(damage, i, name, sticks[i]) for i, name in NAMES])
        aircraft.step(self._servos, wind_ned_mps)
        if damage.mass != 1 or damage.lost_tail:
            after = aircraft.state
            falling = add(before.velocity_ned_mps, (0.0, 0.0, GRAVITY_MPS2 * STEP_S))
            p, q, r = after.rates_body_radps
            if damage.lost_tail:
                r = before.rates_body_radps[2]
                r += (SPIN_RADPS - r) * STEP_S / SPIN_S
            velocity = follow(falling, after.velocity_ned_mps, 1 / damage.mass)
            aircraft.state = after._replace(velocity_ned_mps=velocity, rates_body_radps=(p, q, r))

    def _servo(self, damage: Damage, i: int, name: Control, stick: float) -> float:
        servo, trim = self._servos[i], self._aircraft.trim[i]
        if name in damage.stuck or (name == "tail" and damage.lost_tail):
            return servo
        self._slips[i] += damage.slip_per_s.get(name, 0.0) * STEP_S
        moved = (stick - trim) * damage.power * (-1 if name in damage.reversed else 1)
        wanted = trim + clamp(moved, damage.travel.get(name, math.inf)) + self._slips[i]
        return wanted + (servo - wanted) * math.exp(-STEP_S / damage.lag_s.get(name, 1e-9))

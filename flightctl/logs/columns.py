"""The columns of a CSV log, and the units from which each can be converted."""

import math
from typing import NamedTuple

from flightctl.state import CONTROLS


class Unit(NamedTuple):
    size: float  # In the column's own unit.
    zero: float = 0.0  # The reading that stands for 0.


TIME = {"s": Unit(1), "ms": Unit(1e-3), "us": Unit(1e-6), "µs": Unit(1e-6), "ns": Unit(1e-9)}
LENGTH = {"m": Unit(1), "cm": Unit(0.01), "mm": Unit(0.001), "ft": Unit(0.3048)}
ANGLE = {"rad": Unit(1), "deg": Unit(math.radians(1)), "cdeg": Unit(math.radians(0.01))}
SPEED = {f"{name}/s": unit for name, unit in LENGTH.items()}
SPEED |= {"km/h": Unit(1 / 3.6), "mph": Unit(0.44704), "kt": Unit(1852 / 3600)}
RATE = {f"{name}/s": unit for name, unit in ANGLE.items()}
STICK = {
    "-1..1": Unit(1),
    "0..1": Unit(2, 0.5),
    "-100..100": Unit(0.01),
    "0..100": Unit(0.02, 50),
    "us": Unit(1 / 500, 1500),
    "µs": Unit(1 / 500, 1500),
}

POSITION = "north_m", "east_m", "down_m"
ANGLES = "roll_rad", "pitch_rad", "yaw_rad"
VELOCITY = "v_north_mps", "v_east_mps", "v_down_mps"
RATES = "p_radps", "q_radps", "r_radps"
STATE = {
    "position": POSITION,
    "attitude": ANGLES,
    "velocity": VELOCITY,
    "body rates": RATES,
    "sticks": CONTROLS,
}
UNITS = {"time_s": TIME} | {
    column: units
    for columns, units in zip(STATE.values(), (LENGTH, ANGLE, SPEED, RATE, STICK), strict=True)
    for column in columns
}
COLUMNS = tuple(UNITS)
# With these, which `export` writes, a CSV tells for itself when the sticks flew the aircraft.
LABELS = ("flight_mode", "flying", "autopilot")

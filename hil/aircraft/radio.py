"""An aircraft behind ArduPilot's stock dead zones and expo, with the radio's trims off centre."""

from scipy.optimize import brentq

from flightctl.maths import Vector, clamp
from flightctl.state import State, Sticks, as_sticks
from hil.aircraft.base import Aircraft

# RCn_TRIM, RCn_DZ and the expo of the lateral, longitudinal and tail sticks.
CENTRED = {0: (1524, 20, 0.3), 1: (1483, 20, 0.3), 3: (1512, 15, 0.0)}
COLLECTIVE_DEAD_ZONE_US, COLLECTIVE_EXPO = 10, 0.2


def shaped(control: int, stick: float) -> float:
    pulse_us = 1500 + 500 * stick
    if control not in CENTRED:
        low_us = 1000 + COLLECTIVE_DEAD_ZONE_US
        x = clamp(2 * (pulse_us - low_us) / (2000 - low_us) - 1, 1.0)
        return COLLECTIVE_EXPO * x**3 + (1 - COLLECTIVE_EXPO) * x
    trim_us, dead_zone_us, expo = CENTRED[control]
    edge_us = trim_us + clamp(pulse_us - trim_us, dead_zone_us)
    travel_us = 2000 - edge_us if pulse_us > trim_us else edge_us - 1000
    x = clamp((pulse_us - edge_us) / travel_us, 1.0)
    return (1 - expo) * x / (1 - expo * abs(x))


class StockRadio:
    def __init__(self, aircraft: Aircraft) -> None:
        self._aircraft, self.mode = aircraft, aircraft.mode
        self.trim = as_sticks([_stick_for(*wanted) for wanted in enumerate(aircraft.trim)])

    @property
    def state(self) -> State:
        return self._aircraft.state

    @state.setter
    def state(self, state: State) -> None:
        self._aircraft.state = state

    def step(self, sticks: Sticks, wind_ned_mps: Vector) -> None:
        controls = [shaped(*stick) for stick in enumerate(sticks)]
        self._aircraft.step(as_sticks(controls), wind_ned_mps)


def _stick_for(control: int, wanted: float) -> float:
    return float(brentq(lambda stick: shaped(control, stick) - wanted, -1, 1))

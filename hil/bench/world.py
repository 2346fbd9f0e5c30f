"""An aircraft in its weather, with its sensors, autopilot and pilot: bytes in, bytes out."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Literal

import numpy as np

from flightctl.errors import InputError
from flightctl.link.ardupilot import Mode, pulse_us
from flightctl.model.file import Model
from flightctl.state import row_of
from hil.aircraft.base import Aircraft
from hil.aircraft.feel import feel_of
from hil.aircraft.learned import Learned
from hil.aircraft.noise import SENSOR_SIGMA, SENSOR_TIME_S, Weather, endless, winds_ned_mps
from hil.aircraft.pilot import Aim, Pilot
from hil.aircraft.r50 import R50, Variant
from hil.aircraft.radio import StockRadio
from hil.bench.autopilot import Autopilot

LOW_US, HIGH_US = 1000, 2000
CRASH_M, CRASH_RADPS = 50_000.0, 30.0
# Makes the aircraft with its own noise, or without it for None.
Hangar = Callable[[np.random.Generator | None], Aircraft]


def hangar_of(aircraft: Model | Variant | Literal["ah1s"]) -> Hangar:
    if isinstance(aircraft, str):
        if not find_spec("jsbsim"):
            raise InputError(aircraft, "JSBSim is not installed", "Run `pip install jsbsim`")
        from hil.aircraft.ah1s import AH1S

        return lambda _: AH1S()
    if isinstance(aircraft, Variant):
        return lambda _: StockRadio(R50(aircraft)) if aircraft.stock_radio else R50(aircraft)
    return lambda random: Learned(aircraft, random)


class World:
    def __init__(self, hangar: Hangar, weather: Weather, seed: int) -> None:
        own, air, sensors, hands = np.random.default_rng(seed).spawn(4)
        self.aircraft = aircraft = hangar(own)
        self.autopilot = Autopilot(Mode[aircraft.mode])
        self._winds = winds_ned_mps(weather, air)
        self._errors = endless(sensors, SENSOR_SIGMA, SENSOR_TIME_S)
        self._pilot = Pilot(feel_of(lambda: hangar(None)), aircraft.trim, aircraft.state, hands)

    @property
    def crashed(self) -> bool:
        state = self.aircraft.state
        near = max(map(abs, state.position_ned_m)) < CRASH_M
        return not (near and max(map(abs, state.rates_body_radps)) < CRASH_RADPS)

    def step(self, received: bytes, aim: Aim, switch_high: bool = False) -> list[bytes]:
        """Report the state of this moment, and fly on for 20 ms."""
        autopilot, state = self.autopilot, self.aircraft.state
        autopilot.receive(received)
        own = self._pilot.sticks(state, aim)
        radio_us = [
            *map(pulse_us, own),
            LOW_US,
            LOW_US,
            HIGH_US if switch_high else LOW_US,
            HIGH_US,
        ]
        estimate = [x + error for x, error in zip(row_of(state), next(self._errors), strict=True)]
        frames = autopilot.step(radio_us, estimate)
        # The pilot also stands in for the autopilot's own position hold, which ignores overrides.
        by_sticks = autopilot.mode.name == self.aircraft.mode
        self.aircraft.step(autopilot.sticks if by_sticks else own, next(self._winds))
        return frames

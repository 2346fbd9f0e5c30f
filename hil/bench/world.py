"""An aircraft in its weather, with its sensors, autopilot and pilot: bytes in, bytes out."""

import math
from collections.abc import Mapping
from random import Random

import numpy as np

from flightctl.link.ardupilot import STREAMS as STATE_STREAMS
from flightctl.link.ardupilot import Mode
from flightctl.link.framer import Packer
from flightctl.link.messages import Message
from flightctl.link.pulses import pulse_us
from flightctl.maths import add
from hil.aircraft.damage import Airframe
from hil.aircraft.hangar import Hangar
from hil.aircraft.noise import Weather, winds_ned_mps
from hil.aircraft.pilot import Aim, Pilot
from hil.bench.autopilot import Autopilot
from hil.bench.conditions import HEALTHY, Conditions
from hil.bench.estimator import Estimator
from hil.bench.sensors import RawSensors
from hil.bench.streams import HEARTBEAT, IMU, STREAMS, Facts

LOW_US, HIGH_US = 1000, 2000
PRESET_US = 900  # The collective of a receiver's failsafe, under FS_THR_VALUE.
SWITCH_US = {"low": LOW_US, "middle": 1500, "high": HIGH_US}
MODE_SWITCH_US = (LOW_US, 1300, 1430, 1560, 1690, HIGH_US)
CRASH_M, CRASH_RADPS = 50_000.0, 30.0
TWINS = (2, 1), (1, 197)  # Another aircraft, and a camera's odometry on this one.


class World:
    def __init__(
        self,
        hangar: Hangar,
        weather: Weather,
        seed: int,
        calibration: Mapping[str, float] | None = None,
    ) -> None:
        """The autopilot reports the aircraft's own calibration, or else this one."""
        own, air, errors, hands, raw = np.random.default_rng(seed).spawn(5)
        self.aircraft = aircraft = hangar.make(own)
        reported = calibration if hangar.calibration is None else hangar.calibration
        self.autopilot = Autopilot(Mode[aircraft.mode], reported)
        self.random = Random(seed)  # For the line.
        self.conditions = HEALTHY
        self._airframe = Airframe(aircraft)
        self._winds = winds_ned_mps(weather, air)
        self._estimator, self._raw = Estimator(errors), RawSensors(raw)
        self._pilot = Pilot(hangar.feel, aircraft.trim, aircraft.state, hands)
        self._own = aircraft.trim
        self._twins = [Packer(*source) for source in TWINS]

    @property
    def diverged(self) -> bool:
        """Whether the simulation has run away. It has no ground to stop it."""
        state = self.aircraft.state
        near = math.hypot(*state.position_ned_m) < CRASH_M
        return not (near and math.hypot(*state.rates_body_radps) < CRASH_RADPS)

    def undergo(self, conditions: Conditions) -> None:
        self.conditions, sensors, damage = conditions, conditions.sensors, conditions.aircraft
        self.autopilot.undergo(conditions)
        self._airframe.damage = None if damage == HEALTHY.aircraft else damage
        self._raw.gps_lost, self._raw.gps_offset_ned_m = sensors.gps_lost, sensors.gps_offset_ned_m
        self._raw.compass_swing_rad = math.radians(sensors.compass_swing_deg)

    def step(self, received: bytes, aim: Aim, switch_high: bool = False) -> list[bytes]:
        """Report the state of this moment, and fly on for 20 ms."""
        autopilot, state, conditions = self.autopilot, self.aircraft.state, self.conditions
        autopilot.receive(received)
        if autopilot.overridden:  # The pilot's hands rest, and are a step late to take over.
            self._pilot.watch(state)
        else:
            self._own = self._pilot.sticks(state, aim)
        raw: list[Message] = []
        if autopilot.port.periods[IMU]:
            raw = self._raw.messages(state, 1000 * autopilot.next_time_ms)
        estimate = self._estimator.row(state, conditions.sensors)
        frames = autopilot.step(self._radio_us(switch_high), estimate, raw)
        if conditions.autopilot.twins:
            frames += self._twin_frames()
        # The pilot also stands in for the autopilot's other modes, which ignore overrides.
        by_sticks = autopilot.mode == autopilot.stick_mode and not conditions.autopilot.off
        wind_ned_mps = add(next(self._winds), conditions.gust_ned_mps)
        self._airframe.step(autopilot.sticks if by_sticks else self._own, wind_ned_mps)
        return frames

    def _radio_us(self, switch_high: bool) -> list[int] | None:
        hands = self.conditions.pilot
        if hands.radio == "lost":
            return None
        switch = "low" if hands.radio else hands.switch or ("high" if switch_high else "low")
        position = self.autopilot.switch_modes.index(Mode[hands.mode.upper()]) if hands.mode else 0
        interlock_us = LOW_US if hands.interlock_off else HIGH_US
        others_us = MODE_SWITCH_US[position], LOW_US, SWITCH_US[switch], interlock_us
        lateral, longitudinal, collective, tail = map(pulse_us, self._own)
        return [lateral, longitudinal, PRESET_US if hands.radio else collective, tail, *others_us]

    def _twin_frames(self) -> list[bytes]:
        """Of an aircraft that is elsewhere, in another mode, and has its switch high."""
        row = 80.0, -60.0, -40.0, 0.3, -0.2, 2.0, 3.0, 0.0, 1.0, 0.0, 0.0, 0.5
        facts = Facts(self.autopilot.next_time_ms, row, [HIGH_US] * 16, mode=Mode.RTL)
        messages = [STREAMS[stream](facts) for stream in (HEARTBEAT, *STATE_STREAMS)]
        return [twin.pack(message) for twin in self._twins for message in messages]

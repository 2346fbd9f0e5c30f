"""ArduCopter as a peer: ATTITUDE and LOCAL_POSITION_NED in, RC_CHANNELS_OVERRIDE out."""

import math
from collections.abc import Mapping, Sequence
from operator import itemgetter
from types import MappingProxyType
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.flatten import flatten
from flightctl.link import ardupilot, ardupilot_checks
from flightctl.link.checks import Check
from flightctl.link.framer import Frame, Packed
from flightctl.link.messages import Message, request_mode
from flightctl.link.peer import HEALTH_STREAMS_HZ, Peer
from flightctl.link.pulses import LONGEST_US, SHORTEST_US, SWITCH_LOW_US, Pulses
from flightctl.link.states import elapsed_ms
from flightctl.settings import Settings
from flightctl.state import State, state_of

# Stamps are send times, so the two halves of a state may differ. Half a period and some jitter.
PAIRING_MS = 12
MOST_VARIANCE = 0.8  # The default of FS_EKF_THRESH.
ESTIMATED = (
    mavlink.EKF_ATTITUDE
    | mavlink.EKF_VELOCITY_HORIZ
    | mavlink.EKF_VELOCITY_VERT
    | mavlink.EKF_POS_VERT_ABS
)
PLACED = mavlink.EKF_POS_HORIZ_REL | mavlink.EKF_POS_HORIZ_ABS
GUESSED = mavlink.EKF_CONST_POS_MODE | mavlink.EKF_UNINITIALIZED | mavlink.EKF_GPS_GLITCHING
PRESET_US = 975  # The default of FS_THR_VALUE.
SWITCH_MOVE_US = 60  # Half the narrowest of the mode switch's six bands.
Half = tuple[float, float, float, float, float, float, float]  # A stamp, a pose and its rates.


class ArduPilotPeer(Peer):
    kind = mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA
    state_streams = ardupilot.STREAMS[:2]
    stick_streams = ardupilot.STREAMS[2:]
    health_streams_hz = MappingProxyType(
        {**HEALTH_STREAMS_HZ, mavlink.MAVLINK_MSG_ID_EKF_STATUS_REPORT: 5}
    )

    def __init__(self, settings: Settings, calibration: Mapping[str, float]) -> None:
        super().__init__(settings, calibration)
        self._readers |= {
            mavlink.MAVLINK_MSG_ID_ATTITUDE: self._read_attitude,
            mavlink.MAVLINK_MSG_ID_LOCAL_POSITION_NED: self._read_position,
            mavlink.MAVLINK_MSG_ID_EKF_STATUS_REPORT: self._read_estimator,
        }
        self._attitude: tuple[Any, ...] = ()  # The fields of each half of the next state.
        self._position: tuple[Any, ...] = ()
        self._overrides = ardupilot.Overrides(self._system, settings.channels.sticks)
        self._sticks_of = itemgetter(*settings.channels.sticks)
        self._interlock = self._mode_channel = self._mode_switch_us = 0

    @property
    def watches_ground_station(self) -> bool:
        return bool(self.parameters.values.get("FS_GCS_ENABLE"))

    def parameter_names(self) -> list[str]:
        return ardupilot_checks.names(self._settings, self._calibration)

    def checks(self) -> list[Check]:
        return ardupilot_checks.checks(self.parameters.values, self._settings, self._calibration)

    def mode_number(self, name: str) -> int:
        return ardupilot.Mode[name.upper()].value

    def mode_name(self, number: int) -> str:
        return ardupilot.mode_name(number)

    def request_mode(self, number: int) -> Message:
        return request_mode(self._system, number)

    def command(self, pulses_us: Pulses) -> Packed:
        return self._overrides.of(pulses_us)

    def release(self) -> list[Packed]:
        return [self.command((ardupilot.RELEASE_US,) * 4)]

    def _read_attitude(self, frame: Frame, now_s: float) -> None:
        self._attitude = frame.fields()
        if self._position:
            self._pair(now_s)

    def _read_position(self, frame: Frame, now_s: float) -> None:
        self._position = frame.fields()
        if self._attitude:
            self._pair(now_s)

    def _pair(self, now_s: float) -> None:
        a, p = self._attitude, self._position
        if -PAIRING_MS <= elapsed_ms(a[0], p[0]) <= PAIRING_MS:
            self._attitude = self._position = ()
            self.states.take(p[0], _state_in(a, p) if math.isfinite(sum(a + p)) else None, now_s)

    def _read_flying(self, armed: bool, status: int) -> None:
        self.flying = ardupilot.is_flying(armed, status)

    def _read_radio(self, channels_us: Sequence[int], now_s: float) -> bool:
        radio, sticks_us = self.radio, self._sticks_of(channels_us)
        for pulse_us in sticks_us:
            if not SHORTEST_US <= pulse_us <= LONGEST_US:
                return False
        radio.sticks_us, radio.sticks_at_s = sticks_us, now_s
        radio.stamped.appendleft((channels_us[0], sticks_us))
        # A receiver's failsafe lowers the switch, and raises it again when the signal returns.
        radio.presets = sticks_us[2] < self.parameters.values.get("FS_THR_VALUE", PRESET_US)
        if self._interlock:
            self.rotor_off = SHORTEST_US <= channels_us[self._interlock] < SWITCH_LOW_US
        now_us = channels_us[self._mode_channel] if self._mode_channel else 0
        if now_us != self._mode_switch_us and SHORTEST_US <= now_us <= LONGEST_US:
            before_us, self._mode_switch_us = self._mode_switch_us, now_us
            if before_us and abs(now_us - before_us) > SWITCH_MOVE_US:
                radio.mode_switch_moved_s = now_s
        return True

    def _read_parameter(self, frame: Frame, now_s: float) -> None:
        super()._read_parameter(frame, now_s)
        self._interlock, self._mode_channel = ardupilot_checks.switches(self.parameters.values)
        self.rotor_off &= self._interlock > 0

    def _read_estimator(self, frame: Frame, now_s: float) -> None:
        velocity, position, height, compass, _, flags, _ = frame.fields()
        sure = all(map(MOST_VARIANCE.__gt__, (velocity, position, height, compass)))
        whole = flags & ESTIMATED == ESTIMATED and flags & PLACED and not flags & GUESSED
        self.estimator_bad = not (sure and whole)


@flatten
def _state_in(attitude: Half, position: Half) -> State:
    return state_of(position[1:4] + attitude[1:4] + position[4:] + attitude[4:])

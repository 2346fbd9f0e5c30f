"""PX4 as a peer: ODOMETRY in, MANUAL_CONTROL out.

PX4 has no takeover switch and no release. It prefers our sticks to the pilot's until they stop
coming, and meanwhile ignores the pilot's switches, which are therefore watched here.
"""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link import px4, px4_checks
from flightctl.link.checks import Check
from flightctl.link.framer import Frame, Packed, packed
from flightctl.link.messages import Message, request_mode
from flightctl.link.peer import HEALTH_STREAMS_HZ, Peer
from flightctl.link.pulses import CENTRE_US, SWITCH_HIGH_US, SWITCH_LOW_US, Pulses
from flightctl.maths import rotation_of, to_world
from flightctl.settings import Settings
from flightctl.state import RATE_HZ, STEP_MS, State

HEARTBEAT = mavlink.MAVLINK_MSG_ID_HEARTBEAT
NED, BODY = mavlink.MAV_FRAME_LOCAL_NED, mavlink.MAV_FRAME_BODY_FRD
ESTIMATED = (
    mavlink.ESTIMATOR_ATTITUDE
    | mavlink.ESTIMATOR_VELOCITY_HORIZ
    | mavlink.ESTIMATOR_VELOCITY_VERT
    | mavlink.ESTIMATOR_POS_HORIZ_REL
    | mavlink.ESTIMATOR_POS_VERT_ABS
)
GUESSED = mavlink.ESTIMATOR_CONST_POS_MODE | mavlink.ESTIMATOR_GPS_GLITCH
REJECTED_RATIO = 1.0  # Of an innovation to its gate. NaN for a sensor that is not in use.
SWITCH_MOVE_US = 80  # Half of one of the mode switch's six slots.
PARTINGS = 2  # One may be lost, and each puts the pilot's sticks off by a step.
PILOTED = frozenset((*px4.MODES.values(), px4.Mode.MANUAL))


class Px4Peer(Peer):
    kind = mavlink.MAV_AUTOPILOT_PX4
    state_streams = (mavlink.MAVLINK_MSG_ID_ODOMETRY,)
    stick_streams = (mavlink.MAVLINK_MSG_ID_RC_CHANNELS,)
    imu_stream = mavlink.MAVLINK_MSG_ID_HIGHRES_IMU
    polled = (HEARTBEAT,)  # PX4 refuses to stream it faster than at 1 Hz.
    health_streams_hz = MappingProxyType(
        {
            **{stream: hz for stream, hz in HEALTH_STREAMS_HZ.items() if stream != HEARTBEAT},
            mavlink.MAVLINK_MSG_ID_ESTIMATOR_STATUS: 5,
            mavlink.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: 5,
            mavlink.MAVLINK_MSG_ID_MANUAL_CONTROL: RATE_HZ,  # Slower while the sticks are still.
        }
    )

    def __init__(self, settings: Settings, calibration: Mapping[str, float]) -> None:
        super().__init__(settings, calibration)
        self._readers |= {
            mavlink.MAVLINK_MSG_ID_ODOMETRY: self._read_odometry,
            mavlink.MAVLINK_MSG_ID_MANUAL_CONTROL: self._read_sticks,
            mavlink.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: self._read_landed,
            mavlink.MAVLINK_MSG_ID_ESTIMATOR_STATUS: self._read_estimator,
        }
        self._sent: deque[Pulses] = deque(maxlen=RATE_HZ)
        self._partings = 0
        self._switches: list[int] = []
        self._rested_us: Sequence[int] = ()  # All channels, before the takeover switch went high.
        self._armed = self._in_air = self._killed = self._overruled = False

    def parameter_names(self) -> list[str]:
        return px4_checks.names(self._calibration)

    def checks(self) -> list[Check]:
        finding = "reported" if self.radio.sticks_us else "no MANUAL_CONTROL: calibrate PX4's radio"
        echo, values = Check("sticks", bool(self.radio.sticks_us), finding), self.parameters.values
        return [echo, *px4_checks.checks(values, self._settings, self._calibration)]

    def mode_number(self, name: str) -> int:
        return px4.MODES[name.lower()]

    def mode_name(self, number: int) -> str:
        return px4.mode_name(number)

    def request_mode(self, number: int) -> Message:
        return request_mode(self._system, *px4.bytes_of(number))

    def command(self, pulses_us: Pulses) -> Packed:
        self._sent.append(pulses_us)
        self._partings = PARTINGS
        return packed(px4.manual_control(self._system, pulses_us))

    def release(self) -> list[Packed]:
        """Silence, after a command that is harmless for as long as PX4 keeps it in force.

        In an automatic mode a move of the sticks would cancel that mode, so none is made.
        """
        if not self._partings or self.mode not in PILOTED:
            return []
        self._partings -= 1
        collective_us = sum(pulses_us[2] for pulses_us in self._sent) // len(self._sent)
        harmless_us = CENTRE_US, CENTRE_US, collective_us, CENTRE_US
        return [packed(px4.manual_control(self._system, harmless_us))]

    def _read_odometry(self, frame: Frame, now_s: float) -> None:
        fields = frame.fields()
        stamp_us, numbers, (place, motion, resets) = fields[0], fields[1:14], fields[-5:-2]
        attitude, velocity, state = numbers[3:7], numbers[7:10], None
        known = place == NED and motion in (NED, BODY)
        if known and math.isfinite(sum(numbers)) and abs(math.hypot(*attitude) - 1) < 0.01:
            if motion == BODY:
                velocity = to_world(rotation_of(attitude), velocity)
            state = State(numbers[:3], attitude, velocity, numbers[10:])
        self.states.reset_count = resets
        self.states.take(stamp_us // 1000 % 2**32, state, now_s)

    def _read_sticks(self, frame: Frame, now_s: float) -> None:
        lateral, longitudinal, collective, tail = sticks_us = px4.pulses_of(*frame.fields()[:4])
        untruncated = lateral, longitudinal, collective + 1, tail
        short = sticks_us not in self._sent and untruncated in self._sent
        self.radio.sticks_us = untruncated if short else sticks_us
        self.radio.stamped.appendleft((self.states.stamp_ms + STEP_MS // 2, self.radio.sticks_us))

    def _read_channels(self, frame: Frame, now_s: float) -> None:
        super()._read_channels(frame, now_s)
        if self._overruled:  # Neither high nor low: it ends a flight, and begins none.
            self.radio.switch_us = CENTRE_US

    def _read_radio(self, channels_us: Sequence[int], now_s: float) -> bool:
        self.radio.sticks_at_s = now_s  # Those in force are reported only when they are renewed.
        switch_us = channels_us[self._switch]
        if switch_us <= SWITCH_HIGH_US or not self._rested_us:
            self._rested_us = channels_us
        moves_us = (abs(channels_us[i] - self._rested_us[i]) for i in self._switches)
        moved = max(moves_us, default=0) > SWITCH_MOVE_US
        self._overruled = (self._overruled or moved) and switch_us >= SWITCH_LOW_US
        motor_off = px4_checks.is_motor_off(self.parameters.values, channels_us)
        self.rotor_off = self._killed or motor_off
        return True

    def _read_flying(self, armed: bool, status: int) -> None:
        self._armed, self._killed = armed, status == mavlink.MAV_STATE_FLIGHT_TERMINATION
        self.flying = self._armed and self._in_air

    def _read_landed(self, frame: Frame, now_s: float) -> None:
        self._in_air = frame.fields()[1] > mavlink.MAV_LANDED_STATE_ON_GROUND
        self.flying = self._armed and self._in_air

    def _read_estimator(self, frame: Frame, now_s: float) -> None:
        _, velocity, position, height, heading, *_, flags = frame.fields()
        rejects = any(ratio > REJECTED_RATIO for ratio in (velocity, position, height, heading))
        # At rest on the ground it also reports a constant position.
        guesses = self._in_air and flags & GUESSED
        self.estimator_bad = bool(rejects or guesses or flags & ESTIMATED != ESTIMATED)

    def _read_acknowledgement(self, frame: Frame, now_s: float) -> None:
        # That of a poll might be mistaken for a prompt answer to another request.
        if frame.fields()[0] != mavlink.MAV_CMD_REQUEST_MESSAGE:
            super()._read_acknowledgement(frame, now_s)

    def _read_parameter(self, frame: Frame, now_s: float) -> None:
        message = frame.decode()
        if message.param_type == mavlink.MAV_PARAM_TYPE_INT32:  # Its bytes stand in the float.
            message.param_value = int.from_bytes(frame.payload[:4], "little", signed=True)
        self.parameter_changed |= self.parameters.take(message)
        self._switches = px4_checks.ignored_switches(self.parameters.values)

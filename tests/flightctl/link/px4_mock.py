"""A PX4 helicopter on the R-50, from PX4's manual_control, rc_update, mavlink and commander."""

import math
import struct

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.framer import Framer, Packer
from flightctl.maths import rotation_of, to_body
from flightctl.state import angles_of
from hil.aircraft.base import CALM
from hil.aircraft.feel import feel_of
from hil.aircraft.pilot import Aim, Pilot
from hil.aircraft.r50 import R50

ALTITUDE, POSITION, ACRO, STABILIZED, RETURN = (2, 0), (3, 0), (5, 0), (7, 0), (4, 5)
MODE_CHANNEL, KILL_CHANNEL, SWITCH_CHANNEL, MOTOR_CHANNEL = 5, 6, 7, 8
PARAMETERS = {
    "COM_RC_IN_MODE": 6,
    "COM_RC_LOSS_T": 0.35,
    "NAV_RCL_ACT": 1,
    "MAN_ARM_GESTURE": 0,
    "MAN_KILL_GEST_T": -1.0,
    **{f"RC_MAP_{name}": i + 1 for i, name in enumerate(("ROLL", "PITCH", "THROTTLE", "YAW"))},
    **{f"RC_MAP_{name}_SW": 0 for name in ("ARM", "RETURN", "LOITER", "OFFB", "TERM")},
    "RC_MAP_FLTMODE": MODE_CHANNEL,
    "RC_MAP_FLTM_BTN": 0,
    "RC_MAP_KILL_SW": KILL_CHANNEL,
    "RC_MAP_ENG_MOT": MOTOR_CHANNEL,
    "RC_ENG_MOT_TH": 0.75,
    "MC_ACRO_R_MAX": 100.0,
    **{f"RC{channel}_REV": 1 for channel in range(1, 19)},
}
HEALTHY = 0b11_0011_1111
FEEL = feel_of(R50)
f32 = np.float32


def setpoint_of(message):
    """Roll, pitch, throttle and yaw, as manual_control_setpoint and so a ULog hold them."""
    roll, pitch, yaw = (
        f32(count) / f32(1000) * (abs(count) <= 1000) for count in (message.y, message.x, message.r)
    )
    return roll, pitch, (f32(message.z) / f32(500) - f32(1)) * (0 <= message.z <= 1000), yaw


def streamed(setpoint):
    roll, pitch, throttle, yaw = map(f32, setpoint)
    counts = pitch * f32(1000), roll * f32(1000), (throttle + f32(1)) * f32(500), yaw * f32(1000)
    return mavlink.MAVLink_manual_control_message(1, *map(int, counts), 0)


class Px4:
    """The setpoint drives the R-50 in Acro. In other modes the scripted pilot stands in for PX4."""

    def __init__(self, **parameters):
        self.parameters, self.aircraft = PARAMETERS | parameters, R50()
        state, random = self.aircraft.state, np.random.default_rng(0)
        self._pilot = Pilot(FEEL, self.aircraft.trim, state, random)
        self._aim = Aim(state.position_ned_m, 0.0)
        self._framer, self._packer = Framer(), Packer(1, 1)
        self._periods_ms, self._out, self._unread = {}, [], {}
        self._woken_ms = self._sampled_ms = self.now_ms = 0
        self.channels_us = {MODE_CHANNEL: 1000, KILL_CHANNEL: 1000, SWITCH_CHANNEL: 1000}
        self.channels_us[MOTOR_CHANNEL] = 2000
        self.mode, self.accepts = POSITION, {ACRO, POSITION, ALTITUDE, STABILIZED}
        self.status, self.autopilot = mavlink.MAV_STATE_ACTIVE, mavlink.MAV_AUTOPILOT_PX4
        self.armed = self.radio = True
        self.landed, self.flags, self.velocity_ratio = False, HEALTHY, 0.1
        self.frames = mavlink.MAV_FRAME_LOCAL_NED, mavlink.MAV_FRAME_LOCAL_NED
        self.resets, self.offset_m = 0, 0.0
        self.source, self.setpoint, self.commands = None, self.aircraft.trim, []

    def step(self, received):
        self.now_ms += 20
        state = self.aircraft.state
        if self.source == "mavlink" and self.mode == ACRO:
            self._aim = Aim(state.position_ned_m, angles_of(state.attitude)[2])
        pilot = self._pilot.sticks(state, self._aim)
        if self.radio:
            self._unread["rc"] = self.now_ms, pilot
        for frame in self._framer.feed(received):
            self._receive(frame.decode(), frame)
        renewed = self._select()
        self._out += [self._heartbeat()] * (self.now_ms % 1000 == 20)
        for message in self._streams(pilot, renewed):
            if self.now_ms % self._periods_ms.get(message.id, 1000) == 0:
                self._out.append(message)
        self.aircraft.step(tuple(map(float, self.setpoint)) if self.mode == ACRO else pilot, CALM)
        sent, self._out = self._out, []
        return b"".join(map(self._pack, sent))

    def _select(self):
        """The module wakes for its chosen source, or after 200 ms. Says whether it published."""
        if self.source not in self._unread and self.now_ms - self._woken_ms < 200:
            return False
        self._woken_ms, rule = self.now_ms, self.parameters["COM_RC_IN_MODE"]
        if self.now_ms - self._sampled_ms >= 1000 * self.parameters["COM_RC_LOSS_T"]:
            self.source = None
        for source, sample in sorted(self._unread.items(), reverse=True):
            if self.source in (None, source) or (source == "mavlink" and rule in (6, 8)):
                self.source, (self._sampled_ms, self.setpoint) = source, sample
        self._unread = {}
        return self.source is not None

    def _receive(self, message, frame):
        kind = message.get_type()
        if kind == "MANUAL_CONTROL" and message.target in (0, 1):
            self._unread["mavlink"] = self.now_ms, setpoint_of(message)
            self.commands.append((self.now_ms, message))
        elif kind == "PARAM_REQUEST_READ" and message.param_id in self.parameters:
            self._out.append(message.param_id)
        elif kind == "COMMAND_LONG":
            result = mavlink.MAV_RESULT_ACCEPTED if self._obey(message) else 1
            sender = frame.system, frame.component
            self._out += [
                mavlink.MAVLink_command_ack_message(message.command, result, 0, 0, *sender)
            ]

    def _obey(self, command):
        if command.command == mavlink.MAV_CMD_SET_MESSAGE_INTERVAL and command.param1:
            self._periods_ms[command.param1] = round(command.param2 / 1000)
        elif command.command == mavlink.MAV_CMD_REQUEST_MESSAGE and not command.param1:
            self._out.append(self._heartbeat())
        elif command.command == mavlink.MAV_CMD_DO_SET_MODE and (
            (mode := (int(command.param2), int(command.param3))) in self.accepts
        ):
            self.mode = mode
        else:
            return False
        return True

    def _pack(self, message):
        if not isinstance(message, str):
            return self._packer.pack(message)
        value = self.parameters[message]
        code, kind = ("<i", 6) if isinstance(value, int) else ("<f", 9)
        (as_float,) = struct.unpack("<f", struct.pack(code, value))
        name = message.encode()
        return self._packer.pack(mavlink.MAVLink_param_value_message(name, as_float, kind, 1, 0))

    def _heartbeat(self):
        (custom,) = struct.unpack("<I", bytes((0, 0, *self.mode)))
        base = 1 + 128 * self.armed
        return mavlink.MAVLink_heartbeat_message(4, self.autopilot, base, custom, self.status, 3)

    def _streams(self, pilot, renewed):
        (north, east, down), attitude, velocity, rates = self.aircraft.state
        if self.frames[1] == mavlink.MAV_FRAME_BODY_FRD:
            velocity = to_body(rotation_of(attitude), velocity)
        stamp_us, spread = 1000 * self.now_ms, [0.0] * 21
        pose = north + self.offset_m, east, down, attitude
        yield mavlink.MAVLink_odometry_message(
            stamp_us, *self.frames, *pose, *velocity, *rates, spread, spread, self.resets, 8, 0
        )
        if self.radio:
            channels_us = [round(1500 + 500 * stick) for stick in pilot]
            channels_us += [self.channels_us.get(channel, 65535) for channel in range(5, 19)]
            yield mavlink.MAVLink_rc_channels_message(self.now_ms, 8, *channels_us, 255)
        if renewed:
            yield streamed(self.setpoint)
        yield mavlink.MAVLink_extended_sys_state_message(0, 1 if self.landed else 2)
        ratios = self.velocity_ratio, 0.1, 0.1, math.nan, math.nan, math.nan
        yield mavlink.MAVLink_estimator_status_message(stamp_us, self.flags, *ratios, 0.3, 0.5)

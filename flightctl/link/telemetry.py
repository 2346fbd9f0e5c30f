"""The newest that is known of the aircraft, from one autopilot's frames."""

import math
from collections import deque
from collections.abc import Sequence

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link import ardupilot
from flightctl.link.framer import Frame
from flightctl.maths import add, scale, subtract, turn
from flightctl.settings import Settings
from flightctl.state import State, state_of

# Stamps are send times, so the two halves of a state may differ. Half a period and some jitter.
PAIRING_MS = 12
SHORTEST_STEP_MS = 15  # A faster stream is thinned out to the policy's rate.
RATE_WINDOW = 40
JUMP_M, JUMP_RAD = 0.5, 0.25


class Telemetry:
    def __init__(self, settings: Settings) -> None:
        self._source = settings.autopilot_system, ardupilot.AUTOPILOT_COMPONENT
        channels = (*settings.channels.sticks, settings.channels.switch)
        self._channel_fields = [f"chan{channel}_raw" for channel in channels]
        self._attitude: mavlink.MAVLink_attitude_message | None = None
        self._position: mavlink.MAVLink_local_position_ned_message | None = None
        self._stamp_ms = 0
        self._steps_ms: deque[int] = deque(maxlen=RATE_WINDOW)

        self.state: State | None = None
        self.sticks_us: tuple[int, ...] = ()
        self.switch_us = 0
        self.mode = -1
        self.flying = self.failsafe = False
        self.state_at_s = self.sticks_at_s = self.radio_at_s = self.heartbeat_at_s = -math.inf
        self.step_ms = 0  # From the state before, by the sender's stamps.
        # These three describe the last update only.
        self.fresh = self.jumped = False
        self.mode_accepted: bool | None = None

    @property
    def rate_hz(self) -> float:
        enough = len(self._steps_ms) >= RATE_WINDOW // 2
        return 1000 * len(self._steps_ms) / sum(self._steps_ms) if enough else 0.0

    def update(self, frames: Sequence[Frame], now_s: float) -> None:
        self.fresh = self.jumped = False
        self.mode_accepted = None
        for frame in frames:
            if (frame.system, frame.component) == self._source:
                self._take(frame, now_s)

    def _take(self, frame: Frame, now_s: float) -> None:
        match frame.message_id:
            case mavlink.MAVLINK_MSG_ID_ATTITUDE:
                self._attitude = frame.decode()
                self._pair(now_s)
            case mavlink.MAVLINK_MSG_ID_LOCAL_POSITION_NED:
                self._position = frame.decode()
                self._pair(now_s)
            case mavlink.MAVLINK_MSG_ID_RC_CHANNELS:
                message = frame.decode()
                *sticks_us, switch_us = (getattr(message, name) for name in self._channel_fields)
                if all(pulse in ardupilot.VALID_US for pulse in sticks_us):
                    self.sticks_us, self.sticks_at_s = tuple(sticks_us), now_s
                    if switch_us in ardupilot.VALID_US:
                        self.switch_us, self.radio_at_s = switch_us, now_s
            case mavlink.MAVLINK_MSG_ID_HEARTBEAT:
                message = frame.decode()
                self.mode, self.flying = message.custom_mode, ardupilot.is_flying(message)
                self.failsafe = message.system_status >= mavlink.MAV_STATE_CRITICAL
                self.heartbeat_at_s = now_s
            case mavlink.MAVLINK_MSG_ID_COMMAND_ACK:
                message = frame.decode()
                if message.command == mavlink.MAV_CMD_DO_SET_MODE:
                    self.mode_accepted = message.result == mavlink.MAV_RESULT_ACCEPTED

    def _pair(self, now_s: float) -> None:
        a, p = self._attitude, self._position
        if not a or not p or abs(_elapsed_ms(a.time_boot_ms, p.time_boot_ms)) > PAIRING_MS:
            return
        self._attitude = self._position = None
        step_ms = _elapsed_ms(self._stamp_ms, p.time_boot_ms)
        row = p.x, p.y, p.z, a.roll, a.pitch, a.yaw, p.vx, p.vy, p.vz
        rates = a.rollspeed, a.pitchspeed, a.yawspeed
        # A repeated or non-finite state is no state, and so ends as silence.
        if (self.state and 0 <= step_ms < SHORTEST_STEP_MS) or not math.isfinite(sum(row + rates)):
            return
        state = state_of(row + rates)
        if self.state:
            self.jumped |= step_ms < 0 or _jumped(self.state, state, step_ms / 1000)
            self.step_ms = step_ms
            self._steps_ms.append(min(abs(step_ms), 200))
        self.state, self.state_at_s, self._stamp_ms, self.fresh = state, now_s, p.time_boot_ms, True


def _elapsed_ms(earlier_ms: int, later_ms: int) -> int:
    """Right across the stamps' wrap, and negative after a reboot."""
    return (later_ms - earlier_ms + 2**31) % 2**32 - 2**31


def _jumped(before: State, after: State, step_s: float) -> bool:
    """Whether the pose moved otherwise than its own rates say."""
    moved = scale(add(before.velocity_ned_mps, after.velocity_ned_mps), step_s / 2)
    turned = scale(add(before.rates_body_radps, after.rates_body_radps), step_s / 2)
    shift_m = math.dist(subtract(after.position_ned_m, before.position_ned_m), moved)
    alike = sum(a * b for a, b in zip(turn(before.attitude, turned), after.attitude, strict=True))
    return shift_m > JUMP_M or abs(alike) < math.cos(JUMP_RAD / 2)

"""An autopilot as the flight core sees it: what it last said, and how it is commanded."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.checks import Check
from flightctl.link.framer import Frame, Packed
from flightctl.link.messages import AUTOPILOT_COMPONENT, Message
from flightctl.link.parameters import Parameters
from flightctl.link.pulses import LONGEST_US, SHORTEST_US, Pulses
from flightctl.link.radio import Radio
from flightctl.link.states import RATE_WINDOW, StateStream
from flightctl.settings import Settings

# A lost heartbeat must not hide a change of mode for long.
HEALTH_STREAMS_HZ = {
    mavlink.MAVLINK_MSG_ID_HEARTBEAT: 10,
    mavlink.MAVLINK_MSG_ID_SYS_STATUS: 2,
    mavlink.MAVLINK_MSG_ID_GPS_RAW_INT: 5,
}
SIGNAL = 20  # Among the fields of RC_CHANNELS.
UNKNOWN = 255  # Of a signal strength or a count of satellites.
RECEIVER = mavlink.MAV_SYS_STATUS_SENSOR_RC_RECEIVER
FEWEST_SATELLITES = 6


class Peer(ABC):
    """Health that an autopilot does not report counts as good."""

    state_streams: tuple[int, ...]  # The messages that make a state.
    stick_streams: tuple[int, ...]  # Those that show the sticks and the switch.
    health_streams_hz: Mapping[int, int]
    polled: tuple[int, ...] = ()  # Messages whose rate cannot be set, but that can be asked for.
    imu_stream: int = mavlink.MAVLINK_MSG_ID_RAW_IMU
    kind: int  # The heartbeat's `autopilot`.

    def __init__(self, settings: Settings, calibration: Mapping[str, float]) -> None:
        self._settings, self._calibration = settings, calibration
        self._system, self._switch = settings.autopilot_system, settings.channels.switch
        self._readers: dict[int, Callable[[Frame, float], None]] = {
            mavlink.MAVLINK_MSG_ID_HEARTBEAT: self._read_heartbeat,
            mavlink.MAVLINK_MSG_ID_RC_CHANNELS: self._read_channels,
            mavlink.MAVLINK_MSG_ID_COMMAND_ACK: self._read_acknowledgement,
            mavlink.MAVLINK_MSG_ID_PARAM_VALUE: self._read_parameter,
            mavlink.MAVLINK_MSG_ID_SYS_STATUS: self._read_status,
            mavlink.MAVLINK_MSG_ID_GPS_RAW_INT: self._read_gps,
        }
        self._arrivals_s: dict[int, deque[float]] = defaultdict(lambda: deque(maxlen=RATE_WINDOW))
        self._had_gps = False

        self.states, self.radio = StateStream(), Radio()
        self.parameters = Parameters(self.parameter_names())
        self.mode, self.heard_kind = -1, self.kind
        self.flying = self.failsafe = self.rotor_off = False
        self.gps_bad = self.estimator_bad = False
        self.heartbeat_at_s = -math.inf
        self.update([], 0.0)

    def update(self, frames: Sequence[Frame], now_s: float) -> list[Frame]:
        """Read this autopilot's frames, and return them. What is set here describes them alone."""
        self.states.begin()
        self.mode_accepted: bool | None = None
        self.acknowledged = self.parameter_changed = False
        own = []
        for frame in frames:
            if frame.system == self._system and frame.component == AUTOPILOT_COMPONENT:
                own.append(frame)
                self._arrivals_s[frame.message_id].append(now_s)
                if reader := self._readers.get(frame.message_id):
                    reader(frame, now_s)
        return own

    def rates_hz(self, streams: Sequence[int], now_s: float) -> dict[str, float]:
        """By the messages' names."""
        rates_hz = {}
        for stream in streams:
            times_s = self._arrivals_s[stream]
            rate_hz = (len(times_s) - 1) / max(now_s - times_s[0], 0.4) if times_s else 0.0
            rates_hz[mavlink.mavlink_map[stream].msgname] = rate_hz
        return rates_hz

    @property
    def watches_ground_station(self) -> bool:
        """Whether a heartbeat from our own system would hide the loss of the ground station."""
        return False

    @abstractmethod
    def parameter_names(self) -> list[str]:
        """What `checks` reads."""

    @abstractmethod
    def checks(self) -> list[Check]:
        """Whether our commands will be obeyed as learned, expire, and yield to the pilot."""

    @abstractmethod
    def mode_number(self, name: str) -> int:
        """The heartbeat's `custom_mode` for a policy's mode, or a fallback in the settings."""

    @abstractmethod
    def mode_name(self, number: int) -> str: ...

    @abstractmethod
    def request_mode(self, number: int) -> Message: ...

    @abstractmethod
    def command(self, pulses_us: Pulses) -> Packed: ...

    @abstractmethod
    def release(self) -> list[Packed]: ...

    def _read_heartbeat(self, frame: Frame, now_s: float) -> None:
        self.mode, _, self.heard_kind, flags, status, _ = frame.fields()
        self.heartbeat_at_s, self.failsafe = now_s, status >= mavlink.MAV_STATE_CRITICAL
        self._read_flying(bool(flags & mavlink.MAV_MODE_FLAG_SAFETY_ARMED), status)

    @abstractmethod
    def _read_flying(self, armed: bool, status: int) -> None: ...

    def _read_channels(self, frame: Frame, now_s: float) -> None:
        radio, fields = self.radio, frame.fields()
        # Some receivers that have no measure of it report 0 for ever.
        radio.had_signal = radio.had_signal or 0 < fields[SIGNAL] < UNKNOWN
        radio.no_signal = radio.had_signal and not fields[SIGNAL]
        switch_us = fields[self._switch]
        if self._read_radio(fields, now_s) and SHORTEST_US <= switch_us <= LONGEST_US:
            radio.switch_us, radio.switch_at_s = switch_us, now_s

    @abstractmethod
    def _read_radio(self, channels_us: Sequence[int], now_s: float) -> bool:
        """Whether these channels are valid. Each stands at its own number, after the stamp."""

    def _read_acknowledgement(self, frame: Frame, now_s: float) -> None:
        message = frame.decode()
        if message.target_system in (0, self._settings.own_system):
            self.acknowledged = True
            if message.command == mavlink.MAV_CMD_DO_SET_MODE:
                self.mode_accepted = message.result == mavlink.MAV_RESULT_ACCEPTED

    def _read_parameter(self, frame: Frame, now_s: float) -> None:
        self.parameter_changed |= self.parameters.take(frame.decode())

    def _read_status(self, frame: Frame, now_s: float) -> None:
        _, enabled, healthy, *_ = frame.fields()
        self.radio.no_receiver = bool(enabled & ~healthy & RECEIVER)

    def _read_gps(self, frame: Frame, now_s: float) -> None:
        fix, satellites = frame.fields()[8:10]
        # An aircraft that navigates by other means has no receiver from the start.
        self._had_gps |= fix > mavlink.GPS_FIX_TYPE_NO_GPS
        good = fix >= mavlink.GPS_FIX_TYPE_3D_FIX and satellites >= FEWEST_SATELLITES
        self.gps_bad = self._had_gps and not good

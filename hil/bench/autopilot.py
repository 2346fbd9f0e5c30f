"""Speaks as an ArduPilot helicopter does, with the takeover parameters that we recommend."""

from collections import deque
from collections.abc import Mapping, Sequence

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link import ardupilot
from flightctl.link.ardupilot import Mode
from flightctl.link.framer import Framer, Packer
from flightctl.link.messages import AUTOPILOT_COMPONENT
from flightctl.state import RATE_HZ, STEP_MS, Sticks, as_sticks, wrap_rad

SYSTEM, GROUND_STATION = 1, 255
SWITCH = 6  # Channel 7.
OVERRIDE_STEPS = 15  # RC_OVERRIDE_TIME = 0.3
DEBOUNCE_STEPS = 10  # RC7_OPTION = 46 acts once the switch has rested for 200 ms.
UNASKED_STEPS = 12  # Streams come at about 4 Hz until someone asks for more.
HOLDING_MODES = (Mode.LOITER, Mode.ALT_HOLD)
ATTITUDE, POSITION, CHANNELS = ardupilot.STREAMS

QUEUED_READS = 20  # ArduPilot drops the requests beyond these.
LIST_SLOWDOWN = 4  # Of every stream, while the whole list is being sent.
# These describe the bench. Another value changes what it reports, and not how it flies.
PARAMETERS: Mapping[str, float] = {
    **{
        f"RC{channel}_{item}": value
        for channel in range(1, 9)
        for item, value in {"MIN": 1000, "TRIM": 1500, "MAX": 2000, "DZ": 0, "REVERSED": 0}.items()
    },
    "RCMAP_ROLL": 1,
    "RCMAP_PITCH": 2,
    "RCMAP_THROTTLE": 3,
    "RCMAP_YAW": 4,
    "RC7_OPTION": 46,
    "RC_OVERRIDE_TIME": OVERRIDE_STEPS / RATE_HZ,
    "SYSID_MYGCS": GROUND_STATION,
    "ACRO_TRAINER": 0,
    "ACRO_RP_EXPO": 0,
    "ACRO_RP_RATE_TC": 0,
    "ACRO_Y_EXPO": 0,
    "ACRO_Y_RATE_TC": 0,
    "IM_ACRO_COL_EXP": 0,
    "PILOT_THR_FILT": 0,
    "PILOT_Y_EXPO": 0,
}


class Autopilot:
    def __init__(self, stick_mode: Mode, parameters: Mapping[str, float] | None = None) -> None:
        self._parameters = {**PARAMETERS, **(parameters or {})}
        self._reads: deque[str] = deque()
        self._listing: deque[str] = deque()
        self._stick_mode = self.mode = stick_mode
        self._framer, self._packer = Framer(), Packer(SYSTEM, AUTOPILOT_COMPONENT)
        self._periods = dict.fromkeys(ardupilot.STREAMS, UNASKED_STEPS)
        self._overrides: dict[int, tuple[int, int]] = {}  # By channel: the pulse, and its step.
        self._overrides_enabled = False
        self._switch_us, self._switch_step = 0, 0
        self._replies: list[mavlink.MAVLink_message] = []
        self._step = 0
        self.channels_us = [0] * 8
        self.heard_ground_station = False

    @property
    def overridden(self) -> bool:
        """Whether someone else's sticks are flying the aircraft."""
        return self.mode == self._stick_mode and all(i in self._overrides for i in range(4))

    @property
    def sticks(self) -> Sticks:
        return as_sticks([ardupilot.stick_of(pulse) for pulse in self.channels_us[:4]])

    def receive(self, data: bytes) -> None:
        for frame in self._framer.feed(data):
            if frame.message_id == mavlink.MAVLINK_MSG_ID_HEARTBEAT:
                self.heard_ground_station |= frame.system == GROUND_STATION
            elif frame.message_id == mavlink.MAVLINK_MSG_ID_RC_CHANNELS_OVERRIDE:
                if frame.system == GROUND_STATION and self._overrides_enabled:
                    self._override(frame.decode())
            elif frame.message_id == mavlink.MAVLINK_MSG_ID_COMMAND_LONG:
                command = frame.decode()
                if command.target_system in (0, SYSTEM):
                    result = self._obey(command.command, command.param1, command.param2)
                    self._replies.append(
                        mavlink.MAVLink_command_ack_message(command.command, result)
                    )
            elif frame.message_id == mavlink.MAVLINK_MSG_ID_PARAM_REQUEST_READ:
                self._read_parameter(frame.decode())
            elif frame.message_id == mavlink.MAVLINK_MSG_ID_PARAM_REQUEST_LIST:
                self._list_parameters(frame.decode())

    def step(self, radio_us: Sequence[int], estimate: Sequence[float]) -> list[bytes]:
        """Take the pilot's eight channels and the state's 12 numbers, and return what is sent."""
        self._step += 1
        self._read_switch(radio_us[SWITCH])
        oldest = self._step - OVERRIDE_STEPS
        self._overrides = {i: held for i, held in self._overrides.items() if held[1] >= oldest}
        self.channels_us = [self._overrides.get(i, (own,))[0] for i, own in enumerate(radio_us)]
        messages, self._replies = self._replies, []
        if self._step % RATE_HZ == 1:
            messages.append(self._heartbeat())
        if waiting := self._reads or self._listing:
            messages.append(self._parameter(waiting.popleft()))
        for stream in ATTITUDE, CHANNELS, POSITION:
            period = self._periods[stream] * (LIST_SLOWDOWN if self._listing else 1)
            if period and self._step % period == 0:
                messages.append(self._stream(stream, estimate))
        return [self._packer.pack(message) for message in messages]

    def _read_switch(self, pulse_us: int) -> None:
        if pulse_us != self._switch_us:
            self._switch_us, self._switch_step = pulse_us, self._step
        if self._step - self._switch_step >= DEBOUNCE_STEPS:
            if pulse_us > ardupilot.SWITCH_HIGH_US:
                self._overrides_enabled = True
            elif pulse_us < ardupilot.SWITCH_LOW_US:
                self._overrides_enabled, self._overrides = False, {}

    def _override(self, message: mavlink.MAVLink_rc_channels_override_message) -> None:
        for i in range(8):
            pulse_us = getattr(message, f"chan{i + 1}_raw")
            if pulse_us == ardupilot.RELEASE_US:
                self._overrides.pop(i, None)
            elif pulse_us != ardupilot.LEAVE_US:
                self._overrides[i] = pulse_us, self._step

    def _read_parameter(self, request: mavlink.MAVLink_param_request_read_message) -> None:
        """An unknown name or index gets no answer."""
        by_index = dict(enumerate(self._parameters))
        name = request.param_id if request.param_index == -1 else by_index.get(request.param_index)
        known = request.target_system in (0, SYSTEM) and name in self._parameters
        if name and known and len(self._reads) < QUEUED_READS:
            self._reads.append(name)

    def _list_parameters(self, request: mavlink.MAVLink_param_request_list_message) -> None:
        if request.target_system in (0, SYSTEM):
            self._listing = deque(self._parameters)

    def _parameter(self, name: str) -> mavlink.MAVLink_message:
        names, kind = list(self._parameters), mavlink.MAV_PARAM_TYPE_REAL32
        return mavlink.MAVLink_param_value_message(
            name.encode(), self._parameters[name], kind, len(names), names.index(name)
        )

    def _obey(self, command: int, first: float, second: float) -> int:
        if command == mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
            if obeyed := first in self._periods and abs(second) < 1e9:
                steps = max(round(second / 1000 / STEP_MS), 1)
                self._periods[int(first)] = steps if second > 0 else UNASKED_STEPS * (second == 0)
        elif command == mavlink.MAV_CMD_DO_SET_MODE:
            if obeyed := second in (self._stick_mode, *HOLDING_MODES):
                self.mode = Mode(int(second))
                self._replies.append(self._heartbeat())
        else:
            return int(mavlink.MAV_RESULT_UNSUPPORTED)
        return int(mavlink.MAV_RESULT_ACCEPTED if obeyed else mavlink.MAV_RESULT_FAILED)

    def _heartbeat(self) -> mavlink.MAVLink_message:
        flags = mavlink.MAV_MODE_FLAG_SAFETY_ARMED | mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED
        kind, autopilot = mavlink.MAV_TYPE_HELICOPTER, mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA
        return mavlink.MAVLink_heartbeat_message(
            kind, autopilot, flags, self.mode, mavlink.MAV_STATE_ACTIVE, 3
        )

    def _stream(self, stream: int, estimate: Sequence[float]) -> mavlink.MAVLink_message:
        time_ms = self._step * STEP_MS % 2**32
        if stream == ATTITUDE:
            angles = map(wrap_rad, estimate[3:6])
            return mavlink.MAVLink_attitude_message(time_ms, *angles, *estimate[9:])
        if stream == POSITION:
            return mavlink.MAVLink_local_position_ned_message(
                time_ms, *estimate[:3], *estimate[6:9]
            )
        return mavlink.MAVLink_rc_channels_message(time_ms, 8, *self.channels_us, *[0] * 10, 255)

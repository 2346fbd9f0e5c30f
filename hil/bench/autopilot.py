"""Behaves on the line as an ArduCopter 4.6 helicopter does. It does not fly the aircraft."""

from collections.abc import Mapping, Sequence

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link import ardupilot
from flightctl.link.ardupilot import Mode
from flightctl.link.framer import Frame
from flightctl.link.messages import AUTOPILOT_COMPONENT, Message
from flightctl.link.peer import UNKNOWN
from flightctl.link.pulses import sticks_in
from flightctl.state import STEP_MS, Sticks
from hil.bench.conditions import HEALTHY, Conditions
from hil.bench.parameters import PARAMETERS
from hil.bench.receiver import STICKS, Receiver
from hil.bench.streams import HEARTBEAT, Facts
from hil.bench.telemetry import SYSTEM, UNASKED_STEPS, Telemetry

NEED_POSITION = (Mode.LOITER, Mode.POSHOLD, Mode.RTL)
FULL_SIGNAL = 254
REQUESTS = {
    mavlink.MAVLINK_MSG_ID_COMMAND_LONG,
    mavlink.MAVLINK_MSG_ID_SET_MODE,
    mavlink.MAVLINK_MSG_ID_PARAM_REQUEST_READ,
    mavlink.MAVLINK_MSG_ID_PARAM_REQUEST_LIST,
    mavlink.MAVLINK_MSG_ID_PARAM_SET,
    mavlink.MAVLINK_MSG_ID_MISSION_REQUEST_LIST,
}


class Autopilot:
    def __init__(self, stick_mode: Mode, parameters: Mapping[str, float] | None = None) -> None:
        self._usual = {**PARAMETERS, **(parameters or {})}
        self._parameters = dict(self._usual)
        self.stick_mode = self.mode = stick_mode
        modes = stick_mode, *ardupilot.STICK_MODES, Mode.ALT_HOLD, *NEED_POSITION
        self.switch_modes = list(dict.fromkeys(modes))  # By the mode switch's position.
        self._conditions, self._facts = HEALTHY, Facts(mode=stick_mode)
        self._ports: list[Telemetry] = []
        self.receiver = Receiver(self._parameters)
        self.port = self.add_port(UNASKED_STEPS)  # The runtime's.
        self.uptime_ms = 0

    @property
    def overridden(self) -> bool:
        """Whether someone else's sticks are flying the aircraft."""
        return self.mode == self.stick_mode and self.receiver.overrides.keys() >= STICKS

    @property
    def sticks(self) -> Sticks:
        return sticks_in(self.receiver.channels_us)

    @property
    def next_time_ms(self) -> int:
        return self.uptime_ms + STEP_MS + self._conditions.autopilot.clock_ms

    def add_port(self, unasked: Mapping[int, int]) -> Telemetry:
        self._ports.append(Telemetry(self._parameters, unasked))
        return self._ports[-1]

    def undergo(self, conditions: Conditions) -> None:
        before, now, self._conditions = self._conditions.autopilot, conditions.autopilot, conditions
        if now.off:
            self.receiver, self.uptime_ms = Receiver(self._parameters), 0
            for port in self._ports:
                port.reboot()
        for name in {**before.parameters, **now.parameters}:
            value = now.parameters.get(name, self._usual.get(name.upper(), 0.0))
            self._set(name.upper(), value)
        if now.mode and now.mode != before.mode:
            self.mode = Mode[now.mode.upper()]

    def receive(self, data: bytes, port: Telemetry | None = None) -> None:
        port = port or self.port
        for frame in port.framer.feed(b"" if self._conditions.autopilot.off else data):
            if frame.message_id == mavlink.MAVLINK_MSG_ID_RC_CHANNELS_OVERRIDE:
                if frame.system == self._parameters["SYSID_MYGCS"]:
                    self.receiver.override(frame)
            elif frame.message_id in REQUESTS:
                self._answer(frame, port)

    def step(
        self, radio_us: Sequence[int] | None, estimate: Sequence[float], raw: Sequence[Message] = ()
    ) -> list[bytes]:
        """Take the pilot's channels, the state's 12 numbers and raw sensors. Returns frames."""
        faults, facts, receiver = self._conditions.autopilot, self._facts, self.receiver
        if faults.off:
            return []
        facts.time_ms, self.uptime_ms = self.next_time_ms, self.uptime_ms + STEP_MS
        if (position := receiver.step(radio_us)) is not None:
            self._enter(self.switch_modes[position])
        if receiver.failsafe and not facts.radio_failsafe and not self._enter(Mode.RTL):
            self.mode = Mode.LAND
        facts.estimate, facts.channels_us = estimate, receiver.channels_us
        for message in raw:
            facts.raw[type(message).id] = message
        self._note_health(heard=bool(radio_us) and not self._conditions.pilot.radio)
        if facts.mode != self.mode:
            facts.mode = self.mode
            for port in self._ports:
                port.send_once(HEARTBEAT, facts)
        return self.port.step(facts, faults)

    def report(self, port: Telemetry) -> list[bytes]:
        """This step's frames for another port than the runtime's."""
        return [] if self._conditions.autopilot.off else port.step(self._facts, HEALTHY.autopilot)

    def _note_health(self, heard: bool) -> None:
        faults, sensors, facts = self._conditions.autopilot, self._conditions.sensors, self._facts
        strength = FULL_SIGNAL if heard else 0
        facts.signal = strength if self._parameters["RSSI_TYPE"] else UNKNOWN
        facts.armed, facts.radio_failsafe = not faults.disarmed, self.receiver.failsafe
        facts.gps_lost, facts.unhealthy = sensors.gps_lost, sensors.unhealthy
        if faults.failsafe or facts.radio_failsafe:
            facts.status = mavlink.MAV_STATE_CRITICAL
        else:
            resting = faults.landed or faults.disarmed
            facts.status = mavlink.MAV_STATE_STANDBY if resting else mavlink.MAV_STATE_ACTIVE

    def _answer(self, frame: Frame, port: Telemetry) -> None:
        request = frame.decode()
        component = getattr(request, "target_component", 0)
        if request.target_system not in (0, SYSTEM) or component not in (0, AUTOPILOT_COMPONENT):
            return
        match request.get_type():
            case "COMMAND_LONG":
                result = self._obey(request.command, request.param1, request.param2, port)
                fields = request.command, result, 0, 0, frame.system, frame.component
                port.replies.append(mavlink.MAVLink_command_ack_message(*fields))
            case "SET_MODE":
                self._enter(request.custom_mode)
            case "PARAM_REQUEST_READ":
                port.read_parameter(request.param_id, request.param_index)
            case "PARAM_REQUEST_LIST":
                port.list_parameters()
            case "PARAM_SET":
                if request.param_id in self._parameters and abs(request.param_value) < 1e9:
                    self._set(request.param_id, request.param_value)
            case "MISSION_REQUEST_LIST":
                empty = frame.system, frame.component, 0, request.mission_type
                port.replies.append(mavlink.MAVLink_mission_count_message(*empty))

    def _obey(self, command: int, first: float, second: float, port: Telemetry) -> int:
        if command == mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
            return port.set_interval(first, second)
        if command == mavlink.MAV_CMD_REQUEST_MESSAGE:
            return port.send_once(first, self._facts)
        if command != mavlink.MAV_CMD_DO_SET_MODE:
            return int(mavlink.MAV_RESULT_UNSUPPORTED)
        entered = self._enter(second)
        return int(mavlink.MAV_RESULT_ACCEPTED if entered else mavlink.MAV_RESULT_FAILED)

    def _enter(self, number: float) -> bool:
        if number not in self.switch_modes:
            return False
        mode, refuses = Mode(int(number)), self._conditions.autopilot.refuses
        refused = mode.name.lower() in refuses or (mode == self.stick_mode and "policy" in refuses)
        if refused or (mode in NEED_POSITION and self._facts.unhealthy):
            return False
        self.mode = mode
        return True

    def _set(self, name: str, value: float) -> None:
        self._parameters[name] = value
        self.receiver.configure(self._parameters)
        for port in self._ports:  # ArduPilot announces what it saves.
            port.read_parameter(name)

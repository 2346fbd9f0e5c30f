"""The MAVLink messages that we send and that mean the same to every autopilot."""

from typing import TypeAlias

from pymavlink.dialects.v20 import ardupilotmega as mavlink

Message: TypeAlias = mavlink.MAVLink_message
AUTOPILOT_COMPONENT = mavlink.MAV_COMP_ID_AUTOPILOT1
OUR_COMPONENT = mavlink.MAV_COMP_ID_ONBOARD_COMPUTER
STATUS_BYTES = 50


def heartbeat() -> Message:
    kind, autopilot = mavlink.MAV_TYPE_ONBOARD_CONTROLLER, mavlink.MAV_AUTOPILOT_INVALID
    return mavlink.MAVLink_heartbeat_message(kind, autopilot, 0, 0, mavlink.MAV_STATE_ACTIVE, 3)


def status_text(text: str, warns: bool) -> Message:
    severity = mavlink.MAV_SEVERITY_WARNING if warns else mavlink.MAV_SEVERITY_NOTICE
    return mavlink.MAVLink_statustext_message(severity, text.encode()[:STATUS_BYTES])


def command(system: int, number: int, *values: float) -> Message:
    padded = (*values, *[0.0] * (7 - len(values)))
    return mavlink.MAVLink_command_long_message(system, AUTOPILOT_COMPONENT, number, 0, *padded)


def request_stream(system: int, message_id: int, rate_hz: float) -> Message:
    return command(system, mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, message_id, 1e6 / rate_hz)


def request_message(system: int, message_id: int) -> Message:
    return command(system, mavlink.MAV_CMD_REQUEST_MESSAGE, message_id)


def request_mode(system: int, *numbers: int) -> Message:
    custom = mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED
    return command(system, mavlink.MAV_CMD_DO_SET_MODE, custom, *numbers)


def request_parameter(system: int, name: str) -> Message:
    return mavlink.MAVLink_param_request_read_message(
        system, AUTOPILOT_COMPONENT, name.encode(), param_index=-1
    )

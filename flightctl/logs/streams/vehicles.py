"""Telling a helicopter's log from that of another vehicle."""

from collections.abc import Callable

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link import px4
from flightctl.link.ardupilot import mode_name

HELICOPTERS = mavlink.MAV_TYPE_HELICOPTER, mavlink.MAV_TYPE_COAXIAL
OTHERS = {
    mavlink.MAV_TYPE_FIXED_WING: "a plane",
    mavlink.MAV_TYPE_QUADROTOR: "a quadrotor",
    mavlink.MAV_TYPE_HEXAROTOR: "a hexarotor",
    mavlink.MAV_TYPE_OCTOROTOR: "an octorotor",
    mavlink.MAV_TYPE_TRICOPTER: "a tricopter",
    mavlink.MAV_TYPE_GROUND_ROVER: "a rover",
    mavlink.MAV_TYPE_SURFACE_BOAT: "a boat",
    mavlink.MAV_TYPE_SUBMARINE: "a submarine",
    mavlink.MAV_TYPE_AIRSHIP: "an airship",
    mavlink.MAV_TYPE_ANTENNA_TRACKER: "an antenna tracker",
    **dict.fromkeys(range(19, 26), "a VTOL plane"),  # Their names differ between dialects.
}
FIRMWARES = {
    "ArduPlane": "a plane",
    "ArduSub": "a submarine",
    "ArduRover": "a rover or boat",
    "Blimp": "an airship",
    "AntennaTracker": "an antenna tracker",
}
HELICOPTER_FRAMES = 6, 11, 13  # ArduCopter's FRAME_CLASS: single, dual and quad.


def other_by_type(mav_type: int) -> str:
    """The vehicle in words; empty if it is, or may be, a helicopter."""
    if mav_type in (*HELICOPTERS, mavlink.MAV_TYPE_GENERIC):
        return ""
    return OTHERS.get(mav_type, f"a vehicle of MAV_TYPE {mav_type}")


def mode_name_of(heartbeat: mavlink.MAVLink_heartbeat_message) -> str:
    if heartbeat.autopilot == mavlink.MAV_AUTOPILOT_PX4:
        return px4.mode_name(heartbeat.custom_mode).replace("STABILIZED", "STABILIZE")
    if not other_by_type(heartbeat.type):
        return mode_name(heartbeat.custom_mode)
    from pymavlink import mavutil  # It loads a second dialect, which takes a while.

    return str(mavutil.mode_string_v10(heartbeat))


def mode_names(other_vehicle: str) -> Callable[[int], str]:
    """Of ArduPilot's firmware for a vehicle that `other_by_firmware` named."""
    kinds = (kind for kind, words in OTHERS.items() if words in other_vehicle)
    kind = next(kinds, mavlink.MAV_TYPE_HELICOPTER)
    autopilot = mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA
    custom = mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED
    return lambda number: mode_name_of(
        mavlink.MAVLink_heartbeat_message(kind, autopilot, custom, number, 0, 3)
    )


def other_by_firmware(firmware: str, parameters: dict[str, float]) -> str:
    """The same from ArduPilot's name. Only its helicopter build has the H_ parameters."""
    if other := FIRMWARES.get(firmware.partition(" ")[0]):
        return other
    if "FRAME_CLASS" in parameters:
        return "" if parameters["FRAME_CLASS"] in HELICOPTER_FRAMES else "a multirotor"
    helicopter = any(name.startswith("H_") for name in parameters)
    return "a multirotor" if "FRAME" in parameters and not helicopter else ""

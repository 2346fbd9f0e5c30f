"""States from any source, as the frames in which ArduPilot would have sent them."""

from collections.abc import Sequence

import msgspec
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.ardupilot import Mode
from flightctl.link.framer import Frame, Packer
from flightctl.link.messages import AUTOPILOT_COMPONENT
from flightctl.link.pulses import pulse_us
from flightctl.logs.streams.common import STICK_LIMIT
from flightctl.maths import clamp
from flightctl.runtime.setup import Setup
from flightctl.safety.events import Event
from flightctl.settings import Settings
from flightctl.state import wrap_rad

HEARTBEAT_STEPS = 5
# Raised on such frames, these say nothing of the flight: the link and the radio are made up.
OF_THE_LINK = Event.STATE_SLOW, Event.STALLED, Event.RADIO_LOST
ARMED = mavlink.MAV_MODE_FLAG_SAFETY_ARMED | mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED


class StandIn:
    def __init__(self, settings: Settings, mode: str) -> None:
        self._system, self._channels = settings.autopilot_system, settings.channels.sticks
        self._packer, self._steps = Packer(self._system, AUTOPILOT_COMPONENT), 0
        kind, autopilot = mavlink.MAV_TYPE_HELICOPTER, mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA
        self._heartbeat = mavlink.MAVLink_heartbeat_message(
            kind, autopilot, ARMED, Mode[mode], mavlink.MAV_STATE_ACTIVE, 3
        )

    def frames(self, time_s: float, row: Sequence[float]) -> list[Frame]:
        """`row` is the state's 12 numbers, then the sticks."""
        time_ms, channels_us = round(1000 * time_s) % 2**32, [pulse_us(0.0)] * 18
        for channel, stick in zip(self._channels, row[12:], strict=True):
            channels_us[channel - 1] = pulse_us(clamp(stick, STICK_LIMIT))
        messages = [
            *[self._heartbeat] * (self._steps % HEARTBEAT_STEPS == 0),
            mavlink.MAVLink_attitude_message(time_ms, *map(wrap_rad, row[3:6]), *row[9:12]),
            mavlink.MAVLink_rc_channels_message(time_ms, 18, *channels_us, 255),
            mavlink.MAVLink_local_position_ned_message(time_ms, *row[:3], *row[6:9]),
        ]
        self._steps += 1
        sender = self._system, AUTOPILOT_COMPONENT
        return [Frame(one.get_msgId(), *sender, self._packer.pack(one)) for one in messages]


def for_stand_in(setup: Setup, shadow: bool) -> Setup:
    """The same policy and path, flown on such frames."""
    replace = msgspec.structs.replace
    origin = replace(setup.policy.origin, autopilot="ardupilot")
    if setup.estimator == "own":  # Its position does not trail.
        origin = replace(origin, logs=[replace(one, position_lag_s=0.0) for one in origin.logs])
    policy = replace(setup.policy, origin=origin)
    return Setup(policy, setup.settings, setup.plan, setup.figures, shadow)

"""A flight core, reached by bytes, with an autopilot that does exactly what a test tells it to."""

import math

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.framer import Framer, Packer, scan
from flightctl.runtime.calls import Signal
from flightctl.runtime.endpoint import Endpoint
from tests.helpers import heartbeat, sample

ACRO, ALT_HOLD, LOITER = 1, 2, 5
RELEASE = (0, 0, 0, 0)
PARAMETERS = {"SYSID_MYGCS": 255, "RC_OVERRIDE_TIME": 0.3, "RC7_OPTION": 46}


class Rig:
    """The aircraft trembles on its spot, whatever it is told."""

    def __init__(self, setup, mode=ACRO, **parameters):
        self.endpoint, self.parameters = Endpoint(setup), PARAMETERS | parameters
        self.row = [0.0, 0.0, -10.0, 0.05, *[0.0] * 8]
        self.pilot_us, self.switch_us, self.mode = (1540, 1470, 1600, 1510), 1000, mode
        self.mode_switch_us = 1000
        self.stamp_ms, self.now_s, self.signals = 0, 0.0, Signal.NONE
        self.overrides, self.modes_asked, self.events, self.sent = [], [], [], []
        self._framer = Framer()
        self._packer, self._replies, self._held = Packer(1, 1), [], None

    def burst(self):
        """The bytes of the next 20 ms."""
        self.stamp_ms, self.now_s = self.stamp_ms + 20, self.now_s + 0.02
        channels_us = [*(self._held or self.pilot_us), self.mode_switch_us, 1000, self.switch_us]
        row = [value + 1e-3 * math.sin(self.stamp_ms) for value in self.row]
        messages = [*self._replies, heartbeat(self.mode), *sample(self.stamp_ms, row, channels_us)]
        self._replies = []
        return b"".join(map(self._packer.pack, messages))

    def deliver(self, data):
        """Returns the overrides that answer it, with all their channels."""
        call = self.endpoint.call(self._framer.feed(data), self.now_s, self.signals)
        self.events += call.events
        before = len(self.overrides)
        for frame in scan(b"".join(call.sent))[0]:
            self.sent.append((frame, message := frame.decode()))
            self._obey(message)
        return self.overrides[before:]

    def run(self, steps):
        return [pulses_us[:4] for _ in range(steps) for pulses_us in self.deliver(self.burst())]

    def engage(self, steps=10):
        self.switch_us = 1000
        self.run(60)
        self.switch_us = 2000
        return self.run(steps)

    def messages(self, kind):
        return [message for _, message in self.sent if message.get_type() == kind]

    def _obey(self, message):
        kind = message.get_type()
        if kind == "RC_CHANNELS_OVERRIDE":
            pulses_us = tuple(getattr(message, f"chan{i}_raw") for i in range(1, 19))
            self.overrides.append(pulses_us)
            self._held = pulses_us[:4] if pulses_us[0] else None
        elif kind == "PARAM_REQUEST_READ" and (name := message.param_id) in self.parameters:
            value = self.parameters[name]
            self._replies.append(mavlink.MAVLink_param_value_message(name.encode(), value, 9, 1, 0))
        elif kind == "COMMAND_LONG" and message.command == mavlink.MAV_CMD_DO_SET_MODE:
            self.modes_asked.append(message.param2)
            self.mode = int(message.param2)
            self._replies.append(mavlink.MAVLink_command_ack_message(message.command, 0))

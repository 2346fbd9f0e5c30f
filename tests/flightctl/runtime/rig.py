"""A flight core with an autopilot that does exactly what a test tells it to."""

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.runtime.core import FlightCore
from flightctl.runtime.setup import Setup
from hil.bench.trial import HOVER
from tests.helpers import frames_of, heartbeat, sample

ACRO, ALT_HOLD, LOITER = 1, 2, 5
RELEASE = (0, 0, 0, 0, 65535, 65535, 65535, 65535)


class Rig:
    def __init__(self, policy, mode=ACRO, start_ms=0, plan=HOVER):
        self.core = FlightCore(Setup(policy, plan=plan))
        self.row = [0.0, 0.0, -10.0, 0.05, *[0.0] * 8]
        self.pilot_us, self.switch_us = (1540, 1470, 1600, 1510), 1000
        self.mode, self.landed, self.accepts, self.echoes = (
            mode,
            False,
            {ACRO, ALT_HOLD, LOITER},
            True,
        )
        self.failsafe = False
        self.stamp_ms, self.now_s = start_ms, 0.0
        self.overrides, self.modes_asked, self.events = [], [], []
        self._replies, self._held = [], None

    def run(self, steps, silent=False, system=1, stopping=False):
        """Returns the overrides of these steps."""
        before = len(self.overrides)
        for _ in range(steps):
            self.stamp_ms, self.now_s = self.stamp_ms + 20, self.now_s + 0.02
            channels_us = [*(self._held or self.pilot_us), 1000, 1000, self.switch_us]
            beat = heartbeat(self.mode, landed=self.landed)
            beat.system_status += self.failsafe
            messages = [*self._replies, beat, *sample(self.stamp_ms, self.row, channels_us)]
            self._replies = []
            frames = [] if silent else frames_of(*messages, system=system)
            output = self.core.step(frames, self.now_s, stopping)
            self.events += output.events
            for message in output.messages:
                self._obey(message)
        return self.overrides[before:]

    def engage(self):
        self.switch_us = 1000
        self.run(50)
        self.switch_us = 2000
        return self.run(40)

    def _obey(self, message):
        if message.get_type() == "RC_CHANNELS_OVERRIDE":
            pulses_us = tuple(getattr(message, f"chan{i}_raw") for i in range(1, 9))
            self.overrides.append(pulses_us)
            self._held = pulses_us[:4] if self.echoes and pulses_us[0] else None
        elif (
            message.get_type() == "COMMAND_LONG" and message.command == mavlink.MAV_CMD_DO_SET_MODE
        ):
            self.modes_asked.append(message.param2)
            accepted = message.param2 in self.accepts
            self.mode = int(message.param2) if accepted else self.mode
            self._replies.append(
                mavlink.MAVLink_command_ack_message(message.command, 0 if accepted else 4)
            )

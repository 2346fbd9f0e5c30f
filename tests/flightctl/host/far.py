"""The real `fly` command, and an R-50 at the far end that speaks through pymavlink."""

import contextlib
import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.pulses import pulse_us, stick_of
from flightctl.runtime.endpoint import Endpoint
from flightctl.state import row_of
from hil.aircraft.r50 import R50, REFERENCE
from tests.helpers import COMMAND, heartbeat, sample
from tests.recorded import read_recording

ACRO, LOITER = 1, 5
PARAMETERS = {"SYSID_MYGCS": 255, "RC_OVERRIDE_TIME": 0.3, "RC7_OPTION": 46}
PATIENCE_S = 40


class Far:
    def __init__(self, port, key=None):
        self.port, self.mav = port, mavlink.MAVLink(self, 1, 1)
        self.mav.robust_parsing = True
        self.mav.signing.secret_key, self.mav.signing.sign_outgoing = key, bool(key)
        self.mav.signing.timestamp = int((time.time() - 1_420_070_400) * 1e5)
        self.mode, self.switch_us, self.landed = ACRO, 1000, False
        self.heard, self.overrides = [], []  # Messages; and the time and pulses of each override.
        self._started_s = self._due_s = time.monotonic()
        self._burst, self._random = b"", random.Random(0)
        self._aircraft = R50(REFERENCE)

    def write(self, data):
        self._burst += data

    def until(self, condition):
        deadline_s = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline_s, self.texts
            if (now_s := time.monotonic()) >= self._due_s:
                self._due_s = max(self._due_s + 0.02, now_s)
                self._report(round(1000 * (now_s - self._started_s)))
            self._listen(self._due_s - time.monotonic())

    def drain(self):
        while self._listen(0.0):
            pass

    @property
    def texts(self):
        return [one.text for one in self.heard if one.get_type() == "STATUSTEXT"]

    @property
    def commanded(self):
        return len(self.overrides) >= 10 and all(pulses[0] for _, pulses in self.overrides[-10:])

    def engage(self):
        """Again and again, if a busy machine makes the runtime hand back."""
        while not self.commanded:
            self.switch_us, before = 1000, len(self.heard)
            self.until(lambda at=before: self._said(at, "ready"))
            self.switch_us, before = 2000, len(self.heard)
            self.until(lambda at=before: self.commanded or self._said(at, "released", "not eng"))

    def _said(self, at, *starts):
        return any(getattr(one, "text", "").startswith(starts) for one in self.heard[at:])

    def _report(self, time_ms):
        held = self.overrides and self.overrides[-1][1][0] and self.switch_us > 1500
        sticks_us = self.overrides[-1][1] if held else map(pulse_us, self._aircraft.trim)
        row = [one + self._random.gauss(0, 1e-3) for one in row_of(self._aircraft.state)]
        if held:  # Otherwise it hangs where it is.
            self._aircraft.step(tuple(map(stick_of, sticks_us)), (0.0, 0.0, 0.0))
        self.mav.send(heartbeat(self.mode, landed=self.landed))
        for message in sample(time_ms, row, [*sticks_us, 1000, 1000, self.switch_us]):
            self.mav.send(message)
        self.port.write(self._burst)
        self._burst = b""

    def _listen(self, timeout_s):
        data = self.port.read(timeout_s)
        for message in self.mav.parse_buffer(data) or ():
            self.heard.append(message)
            kind = message.get_type()
            if kind == "RC_CHANNELS_OVERRIDE":
                pulses_us = tuple(getattr(message, f"chan{i}_raw") for i in range(1, 5))
                self.overrides.append((time.monotonic(), pulses_us))
            elif kind == "PARAM_REQUEST_READ" and (name := message.param_id) in PARAMETERS:
                self.mav.param_value_send(name.encode(), PARAMETERS[name], 9, 3, 0)
            elif kind == "COMMAND_LONG" and message.command == mavlink.MAV_CMD_DO_SET_MODE:
                self.mode = int(message.param2)
                self.mav.command_ack_send(message.command, 0)
        return data


class Runtime(subprocess.Popen):
    def __init__(self, port, policy_file, log, *options, command=COMMAND, **streams):
        arguments = "fly", port, "--policy", policy_file, "--log", log, *options
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [*command, *map(str, arguments)]
        super().__init__(command, text=True, start_new_session=True, **pipes | streams)
        self._loop = None

    def __exit__(self, *details):
        if self.poll() is None:
            self.kill()
        super().__exit__(*details)

    @property
    def loop(self):
        """The id of the loop's process."""
        children = Path(f"/proc/{self.pid}/task/{self.pid}/children")
        self._loop = self._loop or int(children.read_text())
        return self._loop

    def end(self, far, pid, number=signal.SIGTERM):
        """Send the signal, and return how long after it the first release came."""
        loop, before, sent_s = self.loop, len(far.overrides), time.monotonic()
        os.kill(pid, number)
        far.until(lambda: self.poll() is not None and not is_running(loop))
        far.drain()
        return next((at_s - sent_s for at_s, us in far.overrides[before:] if not any(us)), None)

    @property
    def events(self):
        return [json.loads(line)["event"] for line in self.stdout]


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def replayed(log):
    """The calls of a log, up to a rescue, which a new core must answer as they were answered."""
    header, calls = read_recording(log.read_bytes())
    endpoint = Endpoint(header.setup)
    for call in calls:
        if any(event.name == "LOOP_LOST" for event in call.events):
            break
        assert endpoint.call(call.received, call.now_s, call.signals).sent == call.sent
    return calls

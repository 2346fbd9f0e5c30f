"""A ground station on a second port of the bench's autopilot, which routes as ArduPilot does."""

from flightctl.link.framer import Framer
from flightctl.link.messages import AUTOPILOT_COMPONENT, OUR_COMPONENT
from flightctl.link.transports import Port
from flightctl.state import RATE_HZ
from hil.bench.streams import HEARTBEAT, IMU, PRESSURE, STREAMS
from hil.bench.telemetry import SYSTEM
from hil.bench.trial import Trial

UNASKED_STEPS = {**dict.fromkeys(STREAMS, RATE_HZ // 10), HEARTBEAT: RATE_HZ, IMU: 0, PRESSURE: 0}


class Station:
    def __init__(self, trial: Trial, port: Port) -> None:
        self._trial, self._port, self._autopilot = trial, port, trial.world.autopilot
        self._telemetry = self._autopilot.add_port(UNASKED_STEPS)
        self._framer = Framer()

    def attend(self) -> None:
        data = self._port.read(0.0)
        self._autopilot.receive(data, self._telemetry)
        self._trial.relayed += [
            frame.data
            for frame in self._framer.feed(data)
            if getattr(frame.decode(), "target_component", AUTOPILOT_COMPONENT)
            in (0, OUR_COMPONENT)
        ]
        reports = [
            frame.data
            for frame in self._trial.heard
            if frame.system == SYSTEM or frame.message_id == HEARTBEAT
        ]
        self._port.write(b"".join(self._autopilot.report(self._telemetry) + reports))

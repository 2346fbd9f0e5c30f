"""One MAVLink port of the bench's autopilot, by GCS_Common.cpp and GCS_Param.cpp."""

from collections import deque
from collections.abc import Mapping

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link import ardupilot
from flightctl.link.framer import Framer, Packer
from flightctl.link.messages import AUTOPILOT_COMPONENT, Message
from flightctl.state import RATE_HZ, STEP_MS
from hil.bench.conditions import MESSAGE_IDS, Firmware
from hil.bench.streams import HEARTBEAT, STREAMS, Facts

SYSTEM = 1
UNASKED_STEPS: Mapping[int, int] = {HEARTBEAT: RATE_HZ, **dict.fromkeys(ardupilot.STREAMS, 12)}
QUEUED_READS = 20  # ArduPilot drops the requests beyond these.
LIST_SLOWDOWN = 4  # Of every stream, while the whole list is being sent.
SHORTEST_US, LONGEST_US = 3000, 60_000_000  # A 400 Hz loop can send no faster.


class Telemetry:
    def __init__(self, parameters: Mapping[str, float], unasked: Mapping[int, int]) -> None:
        """`unasked` holds the steps between messages, until someone asks for others."""
        self._parameters, self._unasked = parameters, unasked
        self._packer = Packer(SYSTEM, AUTOPILOT_COMPONENT)
        self.framer = Framer()
        self.reboot()

    def reboot(self) -> None:
        self._reads: deque[str] = deque()
        self._listing: deque[str] = deque()
        self._step = 0
        self.replies: list[Message] = []
        self.periods = {one: self._unasked.get(one, 0) for one in STREAMS}

    def set_interval(self, stream: float, interval_us: float) -> int:
        if stream not in STREAMS or not (interval_us in (-1, 0) or interval_us >= SHORTEST_US):
            return int(mavlink.MAV_RESULT_DENIED)
        if interval_us > 0:
            steps = max(round(min(interval_us, LONGEST_US) / 1000 / STEP_MS), 1)
        else:  # 0 asks for the default, and -1 for none.
            steps = 0 if interval_us else self._unasked.get(int(stream), 0)
        self.periods[int(stream)] = steps
        return int(mavlink.MAV_RESULT_ACCEPTED)

    def send_once(self, stream: float, facts: Facts) -> int:
        if stream not in STREAMS or not (message := STREAMS[int(stream)](facts)):
            return int(mavlink.MAV_RESULT_FAILED)
        self.replies.append(message)
        return int(mavlink.MAV_RESULT_ACCEPTED)

    def read_parameter(self, name: str, index: int = -1) -> None:
        """An unknown name or index gets no answer."""
        name = name if index == -1 else dict(enumerate(self._parameters)).get(index, "")
        if name in self._parameters and len(self._reads) < QUEUED_READS:
            self._reads.append(name)

    def list_parameters(self) -> None:
        self._listing = deque(self._parameters)

    def step(self, facts: Facts, faults: Firmware) -> list[bytes]:
        self._step = step = self._step + 1
        messages, self.replies = self.replies, []
        if waiting := self._reads or self._listing:
            messages.append(self._parameter(waiting.popleft()))
        slowdown, shortest = LIST_SLOWDOWN if self._listing else 1, round(RATE_HZ / faults.most_hz)
        for stream, period in self.periods.items():
            if period:
                beats = stream == HEARTBEAT  # It has a timer of its own, and comes first.
                due = (step - 1) % period if beats else step % max(period * slowdown, shortest)
                if due == 0 and (message := STREAMS[stream](facts)):
                    messages.append(message)
        if faults.mute:
            mute = [MESSAGE_IDS[name] for name in faults.mute]
            messages = [message for message in messages if type(message).id not in mute]
        return list(map(self._packer.pack, messages))

    def _parameter(self, name: str) -> Message:
        names, kind = list(self._parameters), mavlink.MAV_PARAM_TYPE_REAL32
        return mavlink.MAVLink_param_value_message(
            name.encode(), self._parameters[name], kind, len(names), names.index(name)
        )

"""The operator's choice of the next manoeuvre, by a ground station's command or parameter."""

from collections.abc import Sequence

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.framer import Frame
from flightctl.link.messages import OUR_COMPONENT, Message
from flightctl.paths.maneuver import Maneuver, maneuver_of
from flightctl.paths.plan import Plan
from flightctl.runtime.calls import Output
from flightctl.runtime.setup import MENU, Setup
from flightctl.safety.events import Event

PARAMETER = "MANEUVER"
CHOOSE = mavlink.MAV_CMD_USER_1
REQUESTS = frozenset(
    (
        mavlink.MAVLINK_MSG_ID_COMMAND_LONG,
        mavlink.MAVLINK_MSG_ID_COMMAND_INT,
        mavlink.MAVLINK_MSG_ID_PARAM_REQUEST_LIST,
        mavlink.MAVLINK_MSG_ID_PARAM_REQUEST_READ,
        mavlink.MAVLINK_MSG_ID_PARAM_SET,
    )
)
MOST_REQUESTS = 4  # In one step. A flood must not fill the line with answers.
AGAIN_S = 2.0  # A sender that missed our answer repeats itself, and means it once.


def choice(system: int, number: int) -> Message:
    """The command that picks an entry of the MENU."""
    return mavlink.MAVLink_command_long_message(system, OUR_COMPONENT, CHOOSE, 0, number, *[0] * 6)


class Operator:
    def __init__(self, setup: Setup) -> None:
        plans = {"hover": Plan(), **setup.figures, "given": setup.plan}
        self._maneuvers = {name: maneuver_of(plan) for name, plan in plans.items()}
        self._system = setup.settings.autopilot_system
        self._chosen_s = -AGAIN_S
        self.name = "given"  # What an engagement starts with.
        self.waiting = False  # Whether it was chosen since the last manoeuvre began.

    @property
    def maneuver(self) -> Maneuver:
        return self._maneuvers[self.name]

    def update(self, frames: Sequence[Frame], now_s: float, out: Output) -> None:
        for frame in [frame for frame in frames if frame.message_id in REQUESTS][:MOST_REQUESTS]:
            request = frame.decode()
            target = request.target_system, request.target_component
            if request.get_type().startswith("COMMAND"):
                if target == (self._system, OUR_COMPONENT):
                    out.reports.append(self._obey(request, frame, now_s, out))
            elif target[0] in (0, self._system) and target[1] in (0, OUR_COMPONENT):
                self._answer(request, now_s, out)

    def _obey(self, command: Message, sender: Frame, now_s: float, out: Output) -> Message:
        result = mavlink.MAV_RESULT_UNSUPPORTED
        if command.command == CHOOSE:
            chosen = self._choose(command.param1, now_s, out)
            result = mavlink.MAV_RESULT_ACCEPTED if chosen else mavlink.MAV_RESULT_DENIED
        return mavlink.MAVLink_command_ack_message(
            command.command, result, 0, 0, sender.system, sender.component
        )

    def _answer(self, request: Message, now_s: float, out: Output) -> None:
        by_index = getattr(request, "param_index", -1) == 0
        if not by_index and getattr(request, "param_id", PARAMETER) != PARAMETER:
            return
        if request.get_type() == "PARAM_SET":
            self._choose(request.param_value, now_s, out)
        number, kind = MENU.index(self.name), mavlink.MAV_PARAM_TYPE_REAL32
        out.reports.append(
            mavlink.MAVLink_param_value_message(PARAMETER.encode(), number, kind, 1, 0)
        )

    def _choose(self, number: float, now_s: float, out: Output) -> bool:
        name = MENU[int(number)] if number in range(len(MENU)) else None
        if name is None or name not in self._maneuvers:
            return False
        if name != self.name or now_s - self._chosen_s >= AGAIN_S:
            self.name, self.waiting = name, True
            out.events.append(Event.MANEUVER_CHOSEN)
        self._chosen_s = now_s
        return True

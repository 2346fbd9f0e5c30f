"""Every event, with what the pilot is told and what follows from it."""

from enum import Enum, auto


class Consequence(Enum):
    NOTICE = auto()
    WARNING = auto()
    RELEASE = auto()  # Give the sticks back, and leave the flight mode as it is.
    FALL_BACK = auto()  # Give the sticks back, and ask for a mode that holds the aircraft.


class Event(Enum):
    """The texts fit a ground station's status line of 50 bytes."""

    READY = "ready: move the switch from low to high", Consequence.NOTICE
    ENGAGED = "engaged", Consequence.NOTICE
    FIGURE_STARTED = "flying the figure", Consequence.NOTICE
    FIGURE_DONE = "figure flown: hovering", Consequence.NOTICE
    RELEASED = "released: you have the aircraft", Consequence.WARNING
    REFUSED = "not engaged: lower the switch to try again", Consequence.WARNING
    NO_FALLBACK = "no fallback mode was accepted", Consequence.WARNING

    SWITCH_DROPPED = "switch dropped", Consequence.FALL_BACK
    STOPPING = "flightctl is stopping", Consequence.FALL_BACK
    STALLED = "flightctl stalled", Consequence.FALL_BACK
    STATE_SILENT = "no ATTITUDE and LOCAL_POSITION_NED", Consequence.FALL_BACK
    STATE_SLOW = "state is not at 50 Hz: check the baud rate", Consequence.FALL_BACK
    STATE_JUMPED = "the state estimate jumped", Consequence.FALL_BACK
    RADIO_SILENT = "no valid RC_CHANNELS", Consequence.FALL_BACK
    POSE_LOST = "too far from the setpoint, or tilted too far", Consequence.FALL_BACK
    POLICY_FAILED = "the policy gave no finite command", Consequence.FALL_BACK

    NO_HEARTBEAT = "no heartbeat from the autopilot", Consequence.FALL_BACK
    NOT_FLYING = "the aircraft is disarmed or on the ground", Consequence.RELEASE
    OUTSIDE_FENCE = "from here the path would leave the fence", Consequence.RELEASE
    FAILSAFE = "the autopilot is in a failsafe", Consequence.RELEASE
    MODE_CHANGED = "the flight mode was changed", Consequence.RELEASE
    MODE_REFUSED = "the autopilot refused the policy's mode", Consequence.RELEASE
    IGNORED = "commands are ignored: check SYSID_MYGCS", Consequence.RELEASE

    def __init__(self, text: str, consequence: Consequence) -> None:
        self.text = text
        self.consequence = consequence

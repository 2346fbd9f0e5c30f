"""Every event: what the pilot is told, what follows, and when it begins and clears."""

from enum import Enum, auto


class Consequence(Enum):
    NOTICE = auto()
    WARNING = auto()
    REFUSE = auto()  # Do not engage, but fly on if engaged.
    RELEASE = auto()  # Give the sticks back, and leave the flight mode as it is.
    FALL_BACK = auto()  # Give the sticks back, and ask for a mode that holds the aircraft.


NOTICE, WARNING, REFUSE, RELEASE, FALL_BACK = Consequence


class Event(Enum):
    """A text of at most 50 bytes, a consequence, and two times.

    A condition counts once it has held for `after_s` more than it has not, and stands until it
    has been gone for `clear_s`.
    """

    READY = "ready: move the switch from low to high", NOTICE
    LOWER_SWITCH = "the switch is up: lower it before engaging", NOTICE
    ENGAGED = "engaged", NOTICE
    FIGURE_STARTED = "flying the figure", NOTICE
    FIGURE_DONE = "figure flown: hovering", NOTICE
    MANEUVER_CHOSEN = "the next manoeuvre is chosen", NOTICE
    MANEUVER_REFUSED = "the next manoeuvre would leave the fence", WARNING
    RELEASED = "released: you have the aircraft", WARNING
    REFUSED = "not engaged: lower the switch to try again", WARNING
    CENTRE_COLLECTIVE = "collective now sets the climb rate: centre it", WARNING
    DIRECT_COLLECTIVE = "collective is direct: hold it at hover", WARNING
    NO_FALLBACK = "no fallback mode was accepted", WARNING

    # The pilot and the autopilot.
    SWITCH_DROPPED = "switch dropped", FALL_BACK
    RADIO_SILENT = "no valid RC_CHANNELS", FALL_BACK, 0.0, 0.5
    RADIO_LOST = "the pilot's radio is lost: nobody is flying", FALL_BACK, 0.1, 1.0
    NO_HEARTBEAT = "no heartbeat from the autopilot", FALL_BACK
    REBOOTED = "the autopilot rebooted", RELEASE, 0.0, 2.0
    NOT_FLYING = "the aircraft is disarmed or on the ground", RELEASE
    ROTOR_OFF = "the motor interlock is off", RELEASE, 0.0, 2.0
    FAILSAFE = "the autopilot is in a failsafe", REFUSE
    MODE_CHANGED = "the flight mode was changed", RELEASE
    MODE_REFUSED = "the autopilot refused the policy's mode", RELEASE
    IGNORED = "the autopilot ignores our commands", FALL_BACK
    ECHO_LATE = "the link is slower than the policy allows", FALL_BACK, 0.3
    PREFLIGHT_FAILED = "a preflight check has not passed", REFUSE
    PARAMETER_CHANGED = "a checked parameter was changed", FALL_BACK

    # The state.
    STATE_SILENT = "no state from the autopilot", FALL_BACK, 0.0, 0.5
    STATE_INVALID = "the state is not finite", FALL_BACK, 0.0, 0.5
    STATE_FROZEN = "the state is frozen", FALL_BACK, 0.0, 0.5
    STATE_LATE = "the state arrives late: check the baud rate", FALL_BACK, 0.06, 0.5
    STATE_SLOW = "state is not at 50 Hz: check the baud rate", FALL_BACK, 0.0, 0.2
    STATE_JUMPED = "the state estimate jumped", FALL_BACK, 0.0, 2.0
    ESTIMATOR_RESET = "estimator reset: the setpoint moved with it", WARNING
    ESTIMATOR_BAD = "the state estimator is unhealthy", FALL_BACK, 0.3, 1.0
    GPS_BAD = "no good GPS fix", FALL_BACK, 0.5, 1.0
    ESTIMATES_DISAGREE = "our estimate and the autopilot's disagree", FALL_BACK, 0.3, 2.0

    # The flight.
    OUTSIDE_FENCE = "from here the path would leave the fence", REFUSE
    TOO_FAST_TO_ENGAGE = "too fast to engage: slow down", REFUSE
    FENCE_BREACHED = "outside the fence", FALL_BACK, 0.0, 0.5
    TOO_LOW = "below the height floor", FALL_BACK, 0.0, 0.5
    TOO_STEEP = "tilted beyond the limit", FALL_BACK, 0.0, 0.5
    TOO_FAST = "faster than the limit", FALL_BACK, 0.1, 0.5
    POSE_LOST = "too far from the setpoint", FALL_BACK
    SWINGING = "the aircraft swings to and fro", FALL_BACK
    SATURATED = "a control has no more to give", FALL_BACK, 1.5
    OUTSIDE_DATA = "outside the flight that the model knows", FALL_BACK, 0.2, 0.5
    MODEL_MISMATCH = "the aircraft does not answer as its model does", FALL_BACK, 0.0, 2.0
    POLICY_FAILED = "the policy gave no finite command", FALL_BACK, 0.0, 2.0

    # This computer.
    STOPPING = "flightctl is stopping", FALL_BACK
    OVERRUN = "a step of flightctl came late", WARNING, 0.0, 5.0
    STALLED = "flightctl stalled", FALL_BACK, 0.0, 1.0  # Until what piled up has been read.
    PORT_LOST = "the port is lost", FALL_BACK
    LOOP_LOST = "the flight loop hung or died", FALL_BACK
    WATCHDOG_LOST = "the watchdog hung or died", FALL_BACK
    LOG_FAILED = "the flight log cannot be written", WARNING

    __hash__ = object.__hash__  # Enum's own is slow, and events are looked up at every step.

    def __new__(cls, text: str, *_: object) -> "Event":
        event = object.__new__(cls)
        event._value_ = text  # Which msgspec can send.
        return event

    def __init__(
        self, text: str, consequence: Consequence, after_s: float = 0.0, clear_s: float = 0.0
    ) -> None:
        self.text, self.consequence = text, consequence
        self.after_s, self.clear_s = after_s, clear_s
        self.ends_flight = consequence in (RELEASE, FALL_BACK)
        self.blocks = self.ends_flight or consequence is REFUSE

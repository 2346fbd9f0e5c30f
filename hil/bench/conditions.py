"""All that a scenario can change during a flight. Each default is the healthy state."""

from typing import Annotated, Literal

from msgspec import Meta, field
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.tables import Table
from hil.aircraft.base import ZERO
from hil.aircraft.damage import Damage
from hil.bench.parameters import check_name

Share = Annotated[float, Meta(ge=0, le=1)]
Milliseconds = Annotated[float, Meta(ge=0, le=10_000)]
Number = Annotated[float, Meta(ge=-10_000, le=10_000)]
Ned = tuple[Number, Number, Number]
ModeName = Literal["stabilize", "acro", "alt_hold", "loiter", "rtl", "poshold"]
MESSAGE_IDS = {message.msgname.lower(): number for number, message in mavlink.mavlink_map.items()}


class Group(Table, frozen=True, omit_defaults=True):
    """What is left out does not undo another change."""


class Hands(Group, frozen=True):
    switch: Literal["low", "middle", "high"] | None = None
    mode: ModeName | None = None  # Of the mode switch.
    interlock_off: bool = False
    # A receiver that loses its transmitter falls silent, or sends a failsafe with the switch and
    # the collective low.
    radio: Literal["lost", "failsafe"] | None = None
    velocity_ned_mps: Ned = ZERO
    turn_degps: Number = 0.0


class Firmware(Group, frozen=True):
    off: bool = False  # It reboots when this ends.
    disarmed: bool = False
    landed: bool = False
    failsafe: bool = False
    mode: ModeName | None = None  # Entered by itself, or for a ground station.
    refuses: tuple[ModeName | Literal["policy"], ...] = ()
    mute: tuple[str, ...] = ()  # Messages that are granted and never sent.
    most_hz: Annotated[float, Meta(ge=0.1, le=50)] = 50.0
    clock_ms: Annotated[int, Meta(ge=0, le=2**40)] = 0  # Added to the time since its boot.
    twins: bool = False  # Another system, and another component, report another flight.
    parameters: dict[str, Annotated[float, Meta(ge=-1e9, le=1e9)]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if unknown := [name for name in self.mute if name not in MESSAGE_IDS]:
            raise ValueError(f"{unknown[0]!r} is no MAVLink message")
        for name in self.parameters:
            check_name(name.upper())


class Sensors(Group, frozen=True):
    # Of the autopilot's estimate.
    frozen: bool = False
    not_finite: bool = False
    unhealthy: bool = False
    offset_ned_m: Ned = ZERO
    offset_deg: Ned = ZERO  # Roll, pitch and yaw.
    offset_ned_mps: Ned = ZERO
    drift_ned_mps: Ned = ZERO  # Of the position alone.
    # Of the raw sensors.
    gps_lost: bool = False
    gps_offset_ned_m: Ned = ZERO
    compass_swing_deg: Number = 0.0


class Wire(Group, frozen=True):
    """One direction of the line."""

    cut: bool = False
    held: bool = False  # What is sent piles up, and arrives when this ends.
    baud: Annotated[int, Meta(ge=1200, le=20_000_000)] | None = None
    delay_ms: Milliseconds = 0.0
    growth_ms_per_s: Milliseconds = 0.0  # Of the delay.
    jitter_ms: Milliseconds = 0.0
    burst_ms: Milliseconds = 0.0  # Bytes are handed on only this often.
    # Each is a share of the frames.
    loss: Share = 0.0
    corruption: Share = 0.0
    wrong_ids: Share = 0.0
    stray_bytes: Share = 0.0


class Computer(Group, frozen=True):
    """The runtime's own. In real time, the first four are signals to its processes."""

    stalled: bool = False
    stopped: bool = False
    killed: bool = False
    watchdog_lost: bool = False
    port_lost: bool = False
    disk_full: bool = False
    clock_s: Annotated[float, Meta(ge=0, le=1e10)] = 0.0  # Added to the monotonic clock.
    wall_clock_s: Annotated[float, Meta(ge=-1e9, le=1e9)] = 0.0

    @property
    def is_simulated(self) -> bool:
        """Whether it has a fault that exists only in lockstep."""
        return any((self.port_lost, self.disk_full, self.clock_s, self.wall_clock_s))


class Conditions(Group, frozen=True):
    pilot: Hands = Hands()
    autopilot: Firmware = field(default_factory=Firmware)
    sensors: Sensors = Sensors()
    aircraft: Damage = field(default_factory=Damage)
    gust_ned_mps: Ned = ZERO
    uplink: Wire = Wire()  # From the runtime.
    downlink: Wire = Wire()
    computer: Computer = Computer()


HEALTHY = Conditions()

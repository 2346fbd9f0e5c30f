"""A person at the bench: each key starts a fault, and ends it when pressed again."""

import os
import select
from collections.abc import Callable

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.runtime.setup import MENU
from hil.aircraft.damage import Damage
from hil.bench.conditions import Conditions, Firmware, Hands, Sensors, Wire
from hil.bench.trial import Trial

ESCAPE = "\x1b"  # Arrows and function keys send it, and then letters or digits.
CUT, NOISY, LATE = Wire(cut=True), Wire(corruption=0.05, stray_bytes=0.05), Wire(delay_ms=150)
FAULTS = {
    "u": ("unplug the line", Conditions(uplink=CUT, downlink=CUT)),
    "n": ("noise on the line", Conditions(uplink=NOISY, downlink=NOISY)),
    "d": ("delay on the line", Conditions(downlink=LATE)),
    "r": ("radio lost", Conditions(pilot=Hands(radio="lost"))),
    "l": ("mode switch to LOITER", Conditions(pilot=Hands(mode="loiter"))),
    "b": ("autopilot off", Conditions(autopilot=Firmware(off=True))),
    "e": ("estimator reset", Conditions(sensors=Sensors(offset_ned_m=(5.0, 0.0, 0.0)))),
    "f": ("frozen estimate", Conditions(sensors=Sensors(frozen=True))),
    "g": ("GPS lost", Conditions(sensors=Sensors(gps_lost=True))),
    "s": ("stuck lateral servo", Conditions(aircraft=Damage(stuck=("lateral",)))),
    "t": ("lost tail", Conditions(aircraft=Damage(lost_tail=True))),
    "m": ("a tenth more mass", Conditions(aircraft=Damage(mass=1.1))),
    "w": ("a gust of 5 m/s", Conditions(gust_ned_mps=(0.0, 5.0, 0.0))),
}
SWITCH = {"low": Conditions(Hands("low")), "high": Conditions(Hands("high"))}
CHOICES = {str(number): name for number, name in enumerate(MENU)}
HELP = "\n".join(
    [
        "space  flip the switch",
        f"0-{len(MENU) - 1}    next manoeuvre: {', '.join(MENU)}",
        *(f"{key}      {name}" for key, (name, _) in FAULTS.items()),
    ]
)


class Keyboard:
    def __init__(self, trial: Trial, terminal: int, tell: Callable[[str], None]) -> None:
        self._trial, self._terminal, self._tell = trial, terminal, tell
        trial.timeline.hold(" ", SWITCH["low"])

    def attend(self) -> None:
        for frame in self._trial.heard:
            if frame.message_id == mavlink.MAVLINK_MSG_ID_STATUSTEXT:
                self._tell(f"  runtime: {frame.decode().text}")
        if select.select([self._terminal], [], [], 0)[0]:
            typed = os.read(self._terminal, 4096).decode(errors="ignore").lower()
            for key in typed.partition(ESCAPE)[0]:
                self._press(key)

    def _press(self, key: str) -> None:
        trial, timeline = self._trial, self._trial.timeline
        if key == " ":
            position = "high" if timeline.held[key] == SWITCH["low"] else "low"
            timeline.hold(key, SWITCH[position])
            self._tell(f"switch {position}")
        elif key in FAULTS:
            (name, fault), ends = FAULTS[key], key in timeline.held
            timeline.hold(key, None if ends else fault)
            self._tell(f"{name}: {'off' if ends else 'on'}")
        elif key in CHOICES:
            trial.choose(CHOICES[key])
            self._tell(f"next: {CHOICES[key]}")

"""The parameters that hurt learning, by ArduCopter 4.6.2's path from the sticks to the rotor.

That path is in mode_acro.cpp, mode_acro_heli.cpp, AC_InputManager_Heli.cpp and RC_Channel.cpp.
"""

from collections.abc import Mapping
from typing import NamedTuple

from flightctl.settings import Channels
from flightctl.state import CONTROLS

DEAD_CENTRE = "the dead zone swallows the small corrections of a hover"
DEAD_BOTTOM = "the dead zone flattens the bottom of the collective's range"
BEST_AT_ZERO = {
    "ACRO_TRAINER": "the trainer adds a levelling command of its own to the cyclic",
    "ACRO_RP_EXPO": "expo makes the cyclic weaker in a hover than in the card's strokes",
    "ACRO_Y_EXPO": "expo makes the tail weaker in a hover than in the card's strokes",
    "PILOT_Y_EXPO": "expo bends the tail's response in STABILIZE, and in ACRO with a flybar",
    "IM_ACRO_COL_EXP": "expo makes the collective's strength depend on where the stick is",
    "ACRO_RP_RATE_TC": "this smoothing delays every correction on the cyclic",
    "ACRO_Y_RATE_TC": "this smoothing delays every correction on the tail",
    "PILOT_THR_FILT": "this filter delays every correction on the collective",
}
CHANNEL_MAPS = ("RCMAP_ROLL", "RCMAP_PITCH", "RCMAP_THROTTLE", "RCMAP_YAW")  # As CONTROLS.
ADVISED_ON = (*BEST_AT_ZERO, *CHANNEL_MAPS)  # The dead zones come with the calibration.


class Advice(NamedTuple):
    name: str
    value: float
    remedy: str
    reason: str

    def __str__(self) -> str:
        return f"{self.name} is {self.value:g}: {self.reason}. {self.remedy}."


def advice_on(values: Mapping[str, float], channels: Channels) -> list[Advice]:
    dead_zones = {
        f"RC{channel}_DZ": DEAD_BOTTOM if channel == channels.collective else DEAD_CENTRE
        for channel in channels.sticks
    }
    advice = [
        Advice(name, values[name], f"Set {name} to 0", reason)
        for name, reason in {**dead_zones, **BEST_AT_ZERO}.items()
        if values.get(name)
    ]
    return advice + misplaced_channels(values, channels)


def misplaced_channels(values: Mapping[str, float], channels: Channels) -> list[Advice]:
    advice = []
    for name, control, ours in zip(CHANNEL_MAPS, CONTROLS, channels.sticks, strict=True):
        if (theirs := values.get(name, ours)) != ours:
            remedy = f"Set channels.{control} to {theirs:g} in --config"
            reason = f"flightctl takes the {control} from channel {ours}"
            advice.append(Advice(name, theirs, remedy, reason))
    return advice

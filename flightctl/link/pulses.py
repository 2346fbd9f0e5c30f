"""A radio's channels as pulse widths, in which every autopilot is read and commanded."""

from collections.abc import Sequence

from flightctl.flatten import flatten
from flightctl.state import Sticks, as_sticks

Pulses = tuple[int, ...]  # In the order of CONTROLS.

CENTRE_US, UNIT_US = 1500, 500
SHORTEST_US, LONGEST_US = 800, 2200
VALID_US = range(SHORTEST_US, LONGEST_US + 1)
# ArduPilot's own thresholds, so that both sides agree on where the switch is.
SWITCH_LOW_US, SWITCH_HIGH_US = 1200, 1800


def pulse_us(stick: float) -> int:
    return round(CENTRE_US + UNIT_US * stick)


def stick_of(pulse: float) -> float:
    return (pulse - CENTRE_US) / UNIT_US


@flatten
def sticks_in(pulses_us: Sequence[int]) -> Sticks:
    """From the first four."""
    return as_sticks([stick_of(pulses_us[i]) for i in range(4)])


@flatten
def pulses_for(sticks: Sticks) -> Pulses:
    return tuple(map(pulse_us, sticks))

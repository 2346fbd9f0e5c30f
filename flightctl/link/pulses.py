"""A radio's channels as pulse widths, in which every autopilot is read and commanded."""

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

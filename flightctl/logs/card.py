"""The flight card: what a piloted flight must hold to be learned from, and how much of it does.

Stick travel differs fourfold between aircraft, so a movement is judged by the aircraft's answer.
"""

from typing import NamedTuple

from flightctl.maths import rotation_of, sqrt, to_body
from flightctl.state import CONTROLS, RATE_HZ, SLOWEST_LOG_HZ, STEP_S, State, Sticks

LEAST_STICK = 0.012  # RMS, or 6 µs. Less is an unsteady hand, and the motion has another cause.
SIDE_EFFECT = 0.6  # One stick shakes every axis. Only this share of the strongest counts.
AVERAGE_S = 1.0


class Item(NamedTuple):
    name: str
    instruction: str
    needed_s: float
    flown_s: float = 0.0

    @property
    def progress(self) -> float:
        return min(self.flown_s / self.needed_s, 1.0)


class Pace(NamedTuple):
    name: str
    rhythm: str
    band_radps: tuple[float, float]
    # RMS within the band, of the roll rate, pitch rate, climb rate (m/s) and yaw rate.
    least_answers: tuple[float, float, float, float]


PACES = (
    Pace("slow", "one cycle in 3 to 6 s", (0.4, 3.0), (0.08, 0.08, 0.25, 0.15)),
    Pace("fast", "one to three cycles a second", (5.0, 40.0), (0.12, 0.1, 0.06, 0.12)),
)
STROKES = ("Rock left and right", "Rock nose up and down", "Pump up and down", "Wag the tail")
STROKES_S = 10.0

# Each travel's item, and the least speed that counts for it, in m/s or rad/s.
TRAVELS = (
    (Item("forwards", "Fly forwards at 3 to 5 m/s", 4.0), 2.5),
    (Item("backwards", "Fly backwards at 3 to 5 m/s", 4.0), 2.5),
    (Item("right", "Fly sideways to the right at 3 to 5 m/s", 4.0), 2.5),
    (Item("left", "Fly sideways to the left at 3 to 5 m/s", 4.0), 2.5),
    (Item("climb", "Climb at 1 m/s", 4.0), 0.7),
    (Item("descent", "Descend at 1 m/s", 4.0), 0.7),
    (Item("right turn", "Pirouette to the right, one turn in 6 to 10 s", 5.0), 0.5),
    (Item("left turn", "Pirouette to the left, one turn in 6 to 10 s", 5.0), 0.5),
)
ITEMS = (
    *(
        Item(f"{pace.name} {control}", f"{stroke}, {pace.rhythm}", STROKES_S)
        for control, stroke in zip(CONTROLS, STROKES, strict=True)
        for pace in PACES
    ),
    *(item for item, _ in TRAVELS),
    Item("flying time", "Fly about gently, on all four sticks at once", 300.0),
)


def too_slow(rate_hz: float) -> bool:
    """For a stream to be learned from."""
    return rate_hz < 0.95 * SLOWEST_LOG_HZ


class Card:
    def __init__(self) -> None:
        self._steps = [0] * len(ITEMS)
        self.interrupt()

    @property
    def items(self) -> list[Item]:
        counted = zip(ITEMS, self._steps, strict=True)
        return [item._replace(flown_s=steps / RATE_HZ) for item, steps in counted]

    @property
    def missing(self) -> list[Item]:
        return [item for item in self.items if item.progress < 1]

    @property
    def flown_s(self) -> float:
        return self.items[-1].flown_s

    def interrupt(self) -> None:
        """Call this at a gap, so that the step across it is not taken for a movement."""
        self._strokes = [_Strokes(axis, pace) for axis in range(len(CONTROLS)) for pace in PACES]

    def update(self, state: State, sticks: Sticks) -> None:
        """Count 20 ms of flight."""
        forward, right, _ = to_body(rotation_of(state.attitude), state.velocity_ned_mps)
        (p, q, r), climb = state.rates_body_radps, -state.velocity_ned_mps[2]
        speeds = forward, -forward, right, -right, climb, -climb, r, -r
        strengths = [strokes.strength(sticks, (p, q, climb, r)) for strokes in self._strokes]
        least_strength = max(1.0, SIDE_EFFECT * max(strengths))
        stroked = [strength >= least_strength for strength in strengths]
        travelled = [speed >= least for speed, (_, least) in zip(speeds, TRAVELS, strict=True)]
        for index, flown in enumerate((*stroked, *travelled, True)):
            self._steps[index] += flown


class _Strokes:
    """The movement of one stick at one pace."""

    def __init__(self, axis: int, pace: Pace) -> None:
        self._axis, self._least_answer = axis, pace.least_answers[axis]
        self._stick, self._answer = _Meter(*pace.band_radps), _Meter(*pace.band_radps)

    def strength(self, sticks: Sticks, answers: tuple[float, ...]) -> float:
        """The aircraft's answer as a multiple of the least that counts; 0 if the stick is still."""
        stick = self._stick.rms(sticks[self._axis])
        answer = self._answer.rms(answers[self._axis])
        return answer / self._least_answer if stick >= LEAST_STICK else 0.0


class _Meter:
    """A signal's recent size within a band, which has two poles at each edge."""

    def __init__(self, low_radps: float, high_radps: float) -> None:
        self._smoothers = _Lag(1 / high_radps), _Lag(1 / high_radps)
        self._trends = _Lag(1 / low_radps), _Lag(1 / low_radps)
        self._square = _Lag(AVERAGE_S)

    def rms(self, value: float) -> float:
        for smoother, trend in zip(self._smoothers, self._trends, strict=True):
            value = smoother.follow(value)
            value -= trend.follow(value)
        return sqrt(self._square.follow(value * value))


class _Lag:
    """A first-order lag that starts at its first input."""

    def __init__(self, time_s: float) -> None:
        self._share = STEP_S / (time_s + STEP_S)
        self._value: float | None = None

    def follow(self, target: float) -> float:
        before = target if self._value is None else self._value
        self._value = before + self._share * (target - before)
        return self._value

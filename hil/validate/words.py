"""A model, in words that a pilot knows."""

import math

from flightctl.link.pulses import UNIT_US, pulse_us
from flightctl.model.curve import stick_for
from flightctl.model.dynamics import Dynamics
from flightctl.model.file import Model, Source
from flightctl.state import CONTROLS, STEP_MS
from hil.aircraft.hangar import hangar_of
from hil.validate.response import Hovering, Mode

# What each axis does for a positive and a negative response, and its unit.
MOVES = (
    ("rolls right", "rolls left", "°"),
    ("lowers the nose", "raises the nose", "°"),
    ("sinks", "climbs", "m"),
    ("turns right", "turns left", "°"),
)
LEVELS_ITSELF = 0.35  # What is left of a tilt after half a second.
NUDGE_US, NUDGE_STEPS = 100, 25


class Words:
    def __init__(self, model: Model) -> None:
        self._model, self._feel = model, hangar_of(model).feel

    def verdict(self) -> list[str]:
        if not (problems := self._model.problems):
            return ["The model is good enough to train on."]
        reasons = (f"{one.cause[0].upper()}{one.cause[1:]}. {one.remedy}." for one in problems)
        return ["The model is NOT good enough to train on.", *reasons]

    def logs(self) -> list[str]:
        origin, kept = self._model.origin, self._feel.to_tilt[NUDGE_STEPS]
        sound = not self._model.problems
        lines = [_log(source, origin.mode, sound) for source in origin.logs]
        if origin.mode == "ACRO" and sound and kept.max() < LEVELS_ITSELF:
            lines.append(
                "CHECK THE MODE: it levels itself as in STABILIZE, and `fly` will ask for ACRO. "
                'For a CSV log, set mode = "stabilize" under [csv] in the --config file.'
            )
        return lines

    def aircraft(self) -> list[str]:
        dynamics = self._model.dynamics
        roll, pitch = math.degrees(dynamics.hover_roll_rad), math.degrees(dynamics.hover_pitch_rad)
        side, nose = "right" if roll > 0 else "left", "up" if pitch > 0 else "down"
        responses = NUDGE_US / UNIT_US * self._feel.to_sticks[NUDGE_STEPS].diagonal()
        return [
            f"It hovers rolled {abs(roll):.1f}° {side}, with the nose {abs(pitch):.1f}° {nose}.",
            *(_stick(dynamics, control, one) for control, one in enumerate(responses)),
            *(f"Hands off, {_mode(mode)}." for mode in Hovering(dynamics).modes()),
        ]


def _mode(mode: Mode) -> str:
    change = "doubles" if mode.growth_per_s > 0 else "halves"
    change += f" in {math.log(2) / abs(mode.growth_per_s):.2g} s"
    if not mode.frequency_radps:
        return f"a {mode.motion} drift {change}"
    return f"a {mode.motion} swing, once in {math.tau / mode.frequency_radps:.2g} s, {change}"


def _stick(dynamics: Dynamics, control: int, response: float) -> str:
    channel, (positive, negative, unit) = dynamics.channels[control], MOVES[control]
    trim_us = pulse_us(stick_for(dynamics.curves[control], channel.trim))
    size = f"{math.degrees(abs(response)):.0f}°" if unit == "°" else f"{abs(response):.2f} m"
    facts = [
        f"trim {trim_us} µs",
        f"delay {channel.delay_steps * STEP_MS} ms",
        f"{NUDGE_US} µs more {positive if response > 0 else negative} {size} in half a second",
    ]
    if dead_zone_us := channel.dead_zone * UNIT_US:
        facts.append(f"dead zone ±{dead_zone_us:.0f} µs around {pulse_us(channel.centre)} µs")
    if channel.expo > 0.02:
        facts.append(f"expo {channel.expo:.2f}")
    return f"{CONTROLS[control].capitalize()}: {'; '.join(facts)}."


def _log(source: Source, mode: str, sound: bool) -> str:
    north, east = source.wind_ned_mps
    speed, bearing = math.hypot(north, east), math.degrees(math.atan2(-east, -north)) % 360
    air = f"{speed:.1f} m/s of wind from {bearing:.0f}°" if speed > 0.5 else "no steady wind"
    line = f"{source.name}: {source.used_s:.0f} s of {mode}"
    if sound:  # The wind is inferred from the model's drag, and is no better than that.
        line += f", in {air}"
    if lag_s := source.velocity_lag_s:
        order = "trails" if lag_s > 0 else "leads"
        line += f"; its velocity {order} its attitude by {abs(lag_s):.2f} s"
    return line + "."

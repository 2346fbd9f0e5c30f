"""A person's ride beside an agent's, on the same course and in the same noise."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from flightctl.arrays import Array
from hil.bicycle.files import Agent, Ride
from hil.bicycle.randlov import Bike
from hil.bicycle.report import Report, curves, tyre_tracks
from hil.bicycle.riders import Track, act, tracked
from hil.bicycle.tasks import ENDINGS, Rules, standing

MANNER = (
    "{ending} after {seconds:.1f} s and {ridden_m:.0f} m, with {rms_tilt_deg:.1f}° of tilt (RMS), "
    "{mean_torque_nm:.1f} N·m of torque and {reversals_per_s:.1f} reversals a second."
)


def compared(ride: Ride, agent: Agent) -> Report:
    weights, rules, yours = agent.weights(), ride.course.rules, ride.track
    outcome, its = tracked(weights, rules, ride.seed)
    you, it = _manner(yours, ride.ending, rules), _manner(its, ENDINGS[outcome.ending], rules)
    alike = _agreement(weights, rules, yours)
    lines = [
        "You never steered."
        if alike is None
        else f"When you steered, the agent would have steered your way {alike:.0%} of the time.",
        f"You: {MANNER.format(**you)}",
        f"The agent: {MANNER.format(**it)}",
    ]
    if agent.course.rules != rules:
        lines.append("The agent learned another task, goal or bicycle than yours.")
    figures = list(_side_by_side(rules, {"you": yours, "agent": its}))
    return Report({"you": you, "agent": it, "agreement": alike}, lines, figures)


def _manner(track: Track, ending: str, rules: Rules) -> dict[str, Any]:
    sides = np.sign(track["torque_nm"][track["torque_nm"] != 0])
    seconds = len(track) * rules.step_s
    return {
        "ending": ending,
        "seconds": seconds,
        "ridden_m": seconds * rules.speed_mps,
        "rms_tilt_deg": float(np.degrees(np.sqrt(np.mean(track["tilt_rad"] ** 2)))),
        "mean_torque_nm": float(np.abs(track["torque_nm"]).mean()),
        "reversals_per_s": int(np.count_nonzero(np.diff(sides))) / seconds,
    }


def _agreement(weights: Array, rules: Rules, track: Track) -> float | None:
    """Of the steps in which a person steered, the share where the agent would steer alike."""
    chances = np.random.default_rng(0)
    alike = [
        act(weights, rules, standing(rules, Bike(*bike)), chances.random())[0] * torque_nm > 0
        for *bike, torque_nm, _ in track.tolist()
        if torque_nm
    ]
    return float(np.mean(alike)) if alike else None


def _side_by_side(rules: Rules, tracks: Mapping[str, Track]) -> Iterator[str]:
    """Until 10 s after the shorter ride, so that the longer one does not dwarf it."""
    steps = min(map(len, tracks.values())) + round(10 / rules.step_s)
    tracks = {name: track[:steps] for name, track in tracks.items()}
    yield tyre_tracks("On the same course, in the same noise.", rules, tracks)
    for title, column, unit in ("Tilt", "tilt_rad", "rad"), ("Torque", "torque_nm", "N·m"):
        lines = {
            name: {n * rules.step_s: value for n, value in enumerate(track[column])}
            for name, track in tracks.items()
        }
        yield curves(title, "Time (s)", f"Leftwards ({unit})", lines)

"""What any log shows of an aircraft, in sentences. Each function may have nothing to say."""

import numpy as np

from flightctl.logs.overview import Overview
from flightctl.logs.sources import SITE
from flightctl.logs.texts import Text
from flightctl.words import listed


def duration(seconds: float) -> str:
    return f"{seconds:.{int(seconds < 10)}f} s" if seconds < 600 else f"{seconds / 60:.0f} min"


def account_of(overview: Overview) -> list[str]:
    start_s, end_s = overview.span_s
    vehicle = f" of {overview.vehicle}" if overview.vehicle else ""
    opening = f"This log{vehicle} covers {duration(end_s - start_s)}"
    opening += f", from {start_s:.0f} s to {end_s:.0f} s" * (abs(start_s) >= 1)
    if not overview.groups:
        return [f"This log{vehicle} holds no record of motion."]
    flying = [phase for phase in overview.phases if phase.flying]
    modes = [*dict.fromkeys(phase.mode for phase in flying)]
    if flying:
        flown = duration(sum(phase.end_s - phase.start_s for phase in flying))
        opening += f", with {flown} under way in {listed(modes)}"
    sentences = [opening + ", and shows no flight" * bool(overview.phases and not flying) + "."]
    position = overview.groups.get("position")
    if flying and position and np.ptp(position.values, 0).max() > 2:
        north, east, down = (position.values - position.values[0]).T
        reach = f"It went {np.hypot(north, east).max():.0f} m from its start"
        sentences.append(f"{reach}, and {abs(down.min()):.0f} m above it.")
    sentences += warned("The autopilot", warnings_of(overview, "autopilot"))
    return sentences + ending_of(overview)


def warnings_of(overview: Overview, source: str, from_s: float = -np.inf) -> list[Text]:
    told = (text for text in overview.texts if text.source == source and text.warns)
    return [text for text in told if text.time_s >= from_s]


def warned(who: str, warnings: list[Text]) -> list[str]:
    count = f"{len(warnings)} warnings, the last" if warnings[1:] else "one warning,"
    return [f"{who} gave {count} at {one.time_s:.1f} s: “{one.text}”." for one in warnings[-1:]]


def ending_of(overview: Overview) -> list[str]:
    if not overview.phases or not (last := overview.phases[-1]).flying:
        return []
    if overview.log.format == "CSV":  # It may be any part of a flight.
        return []
    return [f"The log ends while it is still under way, in {last.mode}.", *last_place_of(overview)]


def last_place_of(overview: Overview) -> list[str]:
    if known := overview.groups.get(SITE):
        place = "{:.7f}°, {:.7f}°, at an altitude of {:.1f} m".format(*known.values[-1])
    elif known := overview.groups.get("position"):
        north, east, down = known.values[-1]
        place = f"{north:z.1f} m north, {east:z.1f} m east and {-down:z.1f} m up"
    else:
        return []
    return [f"Its last position, at {known.time_s[-1]:.1f} s, is {place}."]


def motion_at(overview: Overview, time_s: float) -> list[str]:
    names = "position", "attitude", "velocity", "body rates"
    if not overview.groups.keys() >= {*names}:
        return []
    place, angles, velocity, rates = (
        overview.groups[name].held_at(np.array([time_s]))[0] for name in names
    )
    tilt_deg = np.degrees(np.arccos(np.cos(angles[0]) * np.cos(angles[1])))
    return [
        f"It was then {-place[2]:z.1f} m up, at {np.linalg.norm(velocity):.1f} m/s, tilted by "
        f"{tilt_deg:.0f}° and turning at {np.degrees(np.linalg.norm(rates)):.0f}°/s."
    ]

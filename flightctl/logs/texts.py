"""What flightctl and the autopilot said, in any format."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.logs.formats.log import Log
from flightctl.logs.formats.recording import NAMES_BY_TEXT, announcements_in
from flightctl.safety.events import Consequence, Event

# What ERR's Subsys stands for, from 1: LogErrorSubsystem, in ArduPilot's AP_Logger.h.
SUBSYSTEMS = (
    "main, radio, compass, optical flow, radio failsafe, battery failsafe, GPS failsafe, "
    "ground station failsafe, fence, flight mode, GPS, crash check, flip, autotune, parachute, "
    "EKF check, EKF failsafe, barometer, processor, ADS-B failsafe, terrain, navigation, "
    "terrain failsafe, primary EKF, thrust loss, sensor failsafe, leak, pilot input, "
    "vibration failsafe, internal error, dead reckoning"
)


class Text(NamedTuple):
    time_s: float
    source: str  # "flightctl" or "autopilot".
    text: str
    warns: bool
    name: str = ""  # Of flightctl's event.


def texts_in(log: Log) -> Iterator[Text]:
    def rows(name: str, *fields: str) -> Iterator[tuple[Any, ...]]:
        table, fields = log.get(name, {}), ("time_s", *fields)
        held = table.keys() >= {*fields}
        return zip(*(table[field].tolist() for field in fields if held), strict=True)

    told = set()
    for time_s, name, text in rows("events", "name", "text"):
        told.add(text)
        event = Event.__members__.get(str(name))
        calm = event is not None and event.consequence is Consequence.NOTICE
        yield Text(time_s, "flightctl", str(text), not calm, str(name))
    for time_s, words, level in rows(announcements_in(log), "text", "severity"):
        warns = level <= mavlink.MAV_SEVERITY_WARNING
        # Our own log adds the failed checks. Another's may hold any onboard computer's texts.
        if (warns and words not in told) if "calls" in log else words in NAMES_BY_TEXT:
            yield Text(time_s, "flightctl", words, warns)
    for message in "STATUSTEXT", "messages":
        for time_s, words, level in rows(message, "text", "severity"):
            yield Text(time_s, "autopilot", words, level <= mavlink.MAV_SEVERITY_WARNING)
    yield from (Text(t, "autopilot", str(words), False) for t, words in rows("MSG", "Message"))
    parts = dict(enumerate(SUBSYSTEMS.split(", "), 1))
    _, times_s, errors = log.series("ERR", "Subsys", "ECode")
    for time_s, (part, code) in zip(times_s.tolist(), errors.tolist(), strict=True):
        what = f"error {code:g}" if code else "resolved"
        yield Text(time_s, "autopilot", f"{parts.get(part, part)}: {what}", bool(code))

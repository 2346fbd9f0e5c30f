"""What the pilot is told during a recording."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from flightctl.link.advice import Advice
from flightctl.link.ardupilot import STICK_MODES, mode_name
from flightctl.link.messages import STATUS_BYTES
from flightctl.logs.card import ITEMS, Card
from flightctl.words import listed


class Notice(NamedTuple):
    brief: str  # For the ground station's status line.
    full: str  # For the terminal.
    warns: bool = True


def _warning(cause: str, remedy: str) -> Notice:
    return Notice(cause, f"{cause}. {remedy}.")


NO_STICKS = _warning("No valid sticks in RC_CHANNELS", "Check the transmitter and the channels")
OUT_OF_STEP = _warning("Attitude and position are out of step", "Raise the baud rate")
PX4 = _warning("PX4 is learned from its own ULog", "Give `learn` the flight's .ulg file")
ON_GROUND = Notice("Recording: the card starts at take-off", "Waiting for take-off.", warns=False)


def no_autopilot(system: int) -> Notice:
    remedy = "Check the cable, --baud, and autopilot_system in --config"
    return _warning(f"No heartbeat from system {system}", remedy)


def slow_stream(rate_hz: float, name: str) -> Notice:
    remedy = "Use 115200 baud or more, and stop the ground station from setting stream rates"
    if name == "LOCAL_POSITION_NED" and not rate_hz:
        remedy = "Wait for the autopilot to have a position"
    return _warning(f"{name} comes at {rate_hz:.0f} Hz, not 50", remedy)


def wrong_mode(mode: int) -> Notice:
    remedy = f"Fly the card in {listed([one.name for one in STICK_MODES], 'or')}"
    return _warning(f"Flight in {mode_name(mode)} does not count", remedy)


def mixed_modes(mode: int, learned: int) -> Notice:
    cause = f"The card was begun in {mode_name(learned)}, not {mode_name(mode)}"
    return _warning(cause, "Fly all of it in one mode")


def hurting(advice: Advice) -> Notice:
    return Notice(advice.remedy, str(advice))


def unanswered(names: Sequence[str]) -> Notice:
    brief = f"Parameters not read: {len(names)}"
    return Notice(brief, f"The autopilot did not give {', '.join(names)}. Check these yourself.")


def changed(name: str) -> Notice:
    remedy = "What was flown before no longer fits: land, and record a new log"
    return _warning(f"{name} changed after take-off", remedy)


def log_failed(error: OSError) -> Notice:
    return _warning("The log cannot be written", f"{error.strerror}: land, and record it again")


def progress(card: Card) -> Notice:
    missing = card.missing
    if not missing:
        text = "The card is complete: land when you like"
        return Notice(text, f"{text}.", warns=False)
    done = f"Card {len(ITEMS) - len(missing)}/{len(ITEMS)}"
    lists = accumulate((item.name for item in missing), "{}, {}".format)
    lines = (f"{done}, fly {names}" for names in lists)
    brief = max((line for line in lines if len(line) <= STATUS_BYTES), key=len)
    shares = ", ".join(f"{item.name} {int(100 * item.progress)}%" for item in missing)
    return Notice(brief, f"{done}. {missing[0].instruction}. Still to fly: {shares}.", warns=False)

"""record. This imports neither NumPy, numba nor `hil`."""

import math
import time
from argparse import Namespace

from flightctl.cli.aboard import line_of, series_of
from flightctl.cli.screen import Printer
from flightctl.cli.terminal import emit, stop_signals, unattended
from flightctl.coach import notices
from flightctl.coach.coach import Coach
from flightctl.files import check_output
from flightctl.host.arrivals import arrivals
from flightctl.host.disk import SHORTEST_LOG_S, Disk
from flightctl.link.ardupilot import mode_name
from flightctl.link.signing import UNVERIFIED
from flightctl.logs.recording import stamped
from flightctl.settings import read_settings

NEW_LOG = b""


def record(arguments: Namespace) -> bool:
    settings, series = read_settings(arguments.config), series_of(arguments, arguments.output)
    if not arguments.output.is_file():  # An earlier log is no obstacle: this one gets a number.
        check_output(arguments.output)

    def encode(records: bytes) -> bytes:
        if records == NEW_LOG:
            disk.rotate()
        return records

    with (
        stop_signals() as should_stop,
        line_of(arguments, settings) as line,
        Disk(series, encode) as disk,
        unattended(),
        Printer() as screen,
    ):
        screen.tell(f"Recording {arguments.port} to {disk.path}. Stop with Ctrl-C.")
        coach = Coach(settings, arguments.baud)
        start_unix_s, begun_s, flown = time.time(), 0.0, False
        for frames, total_s in arrivals(line, time.monotonic()):
            now_s = total_s - begun_s
            if frames:
                disk.put(stamped((frame.data for frame in frames), start_unix_s + now_s))
            if disk.error:
                coach.tell_once(notices.log_failed(disk.error))
            if line.signer and line.signer.refused:
                screen.tell_once(UNVERIFIED)
            sent, shown = coach.step(frames, now_s)
            line.write(sent)
            for notice in shown:
                screen.tell(f"{now_s:6.0f} s  {notice.full}")
            logbook = coach.logbook
            flown = flown or logbook.card.flown_s > 0
            if should_stop() or total_s >= (arguments.seconds or math.inf):
                break
            flying = logbook.peer.flying and logbook.hears_autopilot(now_s)
            if disk.is_due and now_s > SHORTEST_LOG_S and not flying:
                disk.put(NEW_LOG)  # A new coach reads the parameters into it.
                coach, start_unix_s, begun_s = Coach(settings, arguments.baud), time.time(), total_s
    _summarise(arguments, str(disk.path), coach, now_s, disk.error)
    return flown and disk.error is None


def _summarise(
    arguments: Namespace, log: str, coach: Coach, now_s: float, error: OSError | None
) -> None:
    card, mode = coach.logbook.card, mode_name(coach.logbook.mode)
    unanswered = coach.parameters.unanswered
    facts = {
        "log": log,
        "log_error": error.strerror if error else None,
        "mode": mode if card.flown_s else None,
        "flown_s": card.flown_s,
        "rates_hz": {name: round(hz, 1) for name, hz in coach.logbook.rates_hz(now_s).items()},
        "card": {item.name: round(item.progress, 3) for item in card.items},
        "missing": {item.name: item.instruction for item in card.missing},
        "advice": [advice._asdict() for advice in coach.advice],
        "unanswered": unanswered,
        "changed": sorted(coach.changed),
    }
    if not card.flown_s:
        lines = [f"{log} holds no flight to learn from."]
        lines += [notice.full for notice in coach.hindrances(now_s)]
    else:
        outcome = "Still to fly:" if card.missing else "The card is complete."
        lines = [f"Recorded {card.flown_s:.0f} s of flight in {mode} to {log}. {outcome}"]
        lines += [
            f"  {item.name:17} {int(100 * item.progress):3}%  {item.instruction}"
            for item in card.missing
        ]
    lines += map(str, coach.advice)
    lines += [notices.changed(name).full for name in sorted(coach.changed)]
    if unanswered and coach.logbook.hears_autopilot(now_s):
        lines.append(notices.unanswered(unanswered).full)
    if error:
        lines.append(f"{log} is incomplete: {error.strerror}.")
    emit(arguments, facts, *lines)

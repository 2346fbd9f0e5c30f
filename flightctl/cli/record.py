"""record. This imports neither NumPy, numba nor `hil`."""

import math
import time
from argparse import Namespace

from flightctl.cli.terminal import emit, note, stop_signals
from flightctl.files import check_output
from flightctl.link.ardupilot import mode_name
from flightctl.link.framer import Framer
from flightctl.link.ports import open_port
from flightctl.logs.recording import create_log, save, stamped
from flightctl.runtime import loop, notices
from flightctl.runtime.background import Background
from flightctl.runtime.coach import Coach
from flightctl.settings import read_settings

QUEUED_ARRIVALS = 10_000  # Over a minute of a stalled disk.
QUEUED_LINES = 100


def record(arguments: Namespace) -> bool:
    coach = Coach(read_settings(arguments.config))
    if not arguments.output.is_file():  # An earlier log is no obstacle: this one gets a number.
        check_output(arguments.output)
    with (
        stop_signals() as should_stop,
        open_port(arguments.port, arguments.baud) as port,
        create_log(arguments.output) as file,
        Background[bytes](lambda records: save(file, b"".join(records)), QUEUED_ARRIVALS) as disk,
        Background(_show, QUEUED_LINES) as screen,
    ):
        screen.put(f"Recording {arguments.port} to {file.name}. Stop with Ctrl-C.")
        start_unix_s = time.time()
        for frames, now_s in loop.arrivals(port, Framer()):
            if frames:
                disk.put(stamped((frame.data for frame in frames), start_unix_s + now_s))
            if disk.error:
                coach.tell_once(notices.log_failed(disk.error))
            sent, shown = coach.step(frames, now_s)
            port.write(sent)
            for notice in shown:
                screen.put(f"{now_s:6.0f} s  {notice.full}")
            if should_stop() or now_s >= (arguments.seconds or math.inf):
                break
    _summarise(arguments, file.name, coach, now_s, disk.error)
    return coach.logbook.card.flown_s > 0 and disk.error is None


def _show(lines: list[str]) -> None:
    for line in lines:
        note(line)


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
        "rates_hz": {name: round(rate, 1) for name, rate in coach.logbook.rates_hz.items()},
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

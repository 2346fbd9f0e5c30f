"""fly. This imports neither NumPy, numba nor `hil`."""

import itertools
import time
from argparse import Namespace
from pathlib import Path

from flightctl.cli.terminal import emit, note, stop_signals
from flightctl.control.policy import read_policy
from flightctl.link.ports import open_port
from flightctl.logs.recording import Recorder, create_log, save
from flightctl.paths.maneuver import choose
from flightctl.runtime import loop
from flightctl.runtime.background import Background
from flightctl.runtime.calls import Call
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.setup import Setup
from flightctl.settings import read_settings

QUEUED_CALLS = 10_000  # Over a minute of a stalled disk.
QUEUED_EVENTS = 1000


def fly(arguments: Namespace) -> bool:
    plan, notices = choose(arguments.maneuver, arguments.size, arguments.speed)
    setup = Setup(read_policy(arguments.policy), read_settings(arguments.config), plan)
    for notice in notices:
        note(notice)
    setup.require_safe(arguments.policy)
    endpoint, recorder = Endpoint(setup), Recorder(setup, time.time())
    numbers, failures = itertools.count(), itertools.count()

    def show(calls: list[Call]) -> None:
        if disk.error and not next(failures):
            note(f"{file.name} cannot be written: {disk.error.strerror}. The flight goes on.")
        for call in calls:
            for event in call.events:
                facts = {"time_s": round(call.now_s, 3), "event": event.name.lower()}
                emit(arguments, facts, f"{call.now_s:8.2f} s  {event.text}")

    def report(call: Call) -> None:
        disk.put((next(numbers), call))
        if call.events:
            screen.put(call)

    with (
        stop_signals() as should_stop,
        open_port(arguments.port, arguments.baud) as port,
        create_log(arguments.log or Path(time.strftime("flight-%Y%m%d-%H%M%S.tlog"))) as file,
        Background[tuple[int, Call]](
            lambda calls: save(file, recorder.encode(calls)), QUEUED_CALLS
        ) as disk,
        Background(show, QUEUED_EVENTS) as screen,
    ):
        note(f"Recording to {file.name}. Waiting for the autopilot on {arguments.port}.")
        loop.run(endpoint, port, report, should_stop)
    if disk.error:
        note(f"{file.name} is incomplete: {disk.error.strerror}.")
    return disk.error is None

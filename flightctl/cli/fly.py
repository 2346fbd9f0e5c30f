"""fly. This imports neither NumPy, numba nor `hil`."""

import contextlib
from argparse import Namespace

from flightctl.cli.aboard import line_of, series_of, signer_of
from flightctl.cli.screen import Screen
from flightctl.cli.terminal import note, stop_signals, unattended
from flightctl.control.policy import read_policy
from flightctl.errors import InputError
from flightctl.host import realtime
from flightctl.host.ground import Ground
from flightctl.host.scribe import Scribe
from flightctl.host.tether import Board
from flightctl.host.watchdog import Watchdog, start_loop
from flightctl.link.line import Line
from flightctl.link.ports import is_network
from flightctl.link.signing import LinkId
from flightctl.paths.maneuver import choose
from flightctl.runtime.setup import Setup, proved_figures
from flightctl.settings import read_settings


def fly(arguments: Namespace) -> bool:
    setup, series, board = _setup(arguments), series_of(arguments, arguments.log), Board.shared()
    with contextlib.ExitStack() as stack:
        enter = stack.enter_context
        enter(stop_signals(lambda: setattr(board, "stopping", True)))
        line = enter(line_of(arguments, setup.settings))
        ground = Ground(enter(_forwarded(arguments, setup))) if arguments.forward else None
        scribe = Scribe(setup, series, board)
        enter(unattended())
        pid, tether = start_loop(setup, line, board)
        enter(tether.socket)
        notice = realtime.claim_for_watchdog()
        screen = enter(Screen(arguments, setup))
        screen.tell(f"Recording to {scribe.path}. Waiting for the autopilot on {arguments.port}.")
        if notice:
            screen.tell(notice)
        with scribe:
            ended_well = Watchdog(setup, line, board, scribe, screen, ground).watch(pid, tether)
        cause = scribe.error.strerror if scribe.error else board.dropped and "calls were lost"
        if cause:
            screen.tell(f"{scribe.path} is incomplete: {cause}.")
    return ended_well and not cause


def _forwarded(arguments: Namespace, setup: Setup) -> Line:
    signer = signer_of(arguments, LinkId.GROUND)
    try:
        return Line(f"udpout:{arguments.forward}", setup.settings.autopilot_system, signer)
    except InputError as error:  # A port's remedy names a scheme, and this option takes none.
        raise InputError("--forward", error.cause, "Write it as 14550 or HOST:14550") from None


def _setup(arguments: Namespace) -> Setup:
    plan, notices = choose(arguments.maneuver, arguments.size, arguments.speed)
    policy = read_policy(arguments.policy)
    setup = Setup(
        policy,
        read_settings(arguments.config),
        plan,
        figures=proved_figures(policy, arguments.size, arguments.speed),
        shadow=arguments.shadow,
        estimator=arguments.estimator,
        cross_check=arguments.cross_check,
        baud=None if is_network(arguments.port) else arguments.baud,
        signed=bool(arguments.signing_key),
    )
    for notice in notices:
        note(notice)
    setup.require_safe(arguments.policy)
    return setup

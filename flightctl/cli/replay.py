"""replay: exactly, as a what-if, or out of a port."""

import math
from argparse import Namespace

import msgspec

from flightctl.cli.terminal import emit, note, stop_signals
from flightctl.control.policy import read_policy
from flightctl.errors import InputError
from flightctl.files import check_output, check_suffix, write_atomically
from flightctl.link.ports import open_port
from flightctl.logs.export.csv import flight_csv
from flightctl.logs.formats.log import Log
from flightctl.logs.logged import header_for_replay, setup_for_rerun
from flightctl.logs.overview import Overview, read_overview
from flightctl.logs.play import play, timed_frames
from flightctl.logs.read import read_log
from flightctl.logs.replay import replay_log
from flightctl.logs.series import Span
from flightctl.logs.whatif.comparison import compared
from flightctl.logs.whatif.open_loop import open_loop
from flightctl.model.file import read_model
from flightctl.paths.maneuver import choose
from flightctl.runtime.setup import Setup
from flightctl.settings import read_settings
from flightctl.words import counted


def replay(arguments: Namespace) -> bool:
    changes = arguments.policy or arguments.maneuver or arguments.closed_loop
    what_if = changes or arguments.output or (arguments.config and not arguments.port)
    start_s, end_s = arguments.start_s, arguments.end_s
    span_s = -math.inf if start_s is None else start_s, math.inf if end_s is None else end_s
    if what_if and arguments.port:
        raise InputError("--port", "a what-if is not played", "Give one or the other")
    if arguments.model and not arguments.closed_loop:
        raise InputError("--model", "no model flies", "Add --closed-loop")
    if span_s[0] >= span_s[1]:
        raise InputError("--to", "it is not after --from", "Give a later time")
    if (start_s, end_s) != (None, None) and not (what_if or arguments.port):
        remedy = "Leave them out, or add --policy, --closed-loop or --port"
        raise InputError("--from and --to", "an exact replay takes the whole log", remedy)
    if output := arguments.output:
        check_suffix(output, ".html", ".csv")
        check_output(output, arguments.log, arguments.policy, arguments.model, arguments.config)
    settings = read_settings(arguments.config)
    if not (what_if or arguments.port):
        return _exactly(arguments, read_log(arguments.log, settings))
    overview = read_overview(arguments.log, settings, as_flown=True)
    return (_what_if if what_if else _play)(arguments, overview, span_s)


def _exactly(arguments: Namespace, log: Log) -> bool:
    found = replay_log(log)
    counts = counted(found.commands, "command")
    counts += f" and {counted(found.events, 'event')}" * found.whole_core
    counts += f" in {found.calls:,} calls of the flight core, up to {found.duration_s:.1f} s"
    if found.difference:
        why = ", as it may between versions" * (not found.whole_core)
        lines = [f"Replay differs{why}. {found.difference}", f"Alike before that: {counts}."]
    elif found.unreached:
        lines = [f"Replay is incomplete: {found.unreached:,} calls lie beyond a hole in the log."]
        lines.append(f"Alike before it: {counts}.")
    else:
        nothing = "Nothing was compared: the log holds no command and no event."
        lines = [f"Identical: {counts}." if found.identical else nothing]
    difference = found.difference and found.difference._asdict()
    facts = {"identical": found.identical, **vars(found), "difference": difference}
    emit(arguments, facts, *lines, *found.notes)
    return found.identical


def _what_if(arguments: Namespace, overview: Overview, span_s: Span) -> bool:
    setup = _setup(arguments, overview)
    if arguments.closed_loop:
        from hil.whatif import closed_loop

        dynamics = (read_model(arguments.model) if arguments.model else setup.policy).dynamics
        what_if = closed_loop(overview, setup, dynamics, span_s)
    else:
        what_if = open_loop(overview, setup, span_s)
    comparison = compared(overview, what_if, span_s, arguments.closed_loop)
    lines = [*comparison.lines(), *overview.log.damage()]
    if output := arguments.output:
        if output.suffix.lower() == ".csv":
            write_atomically(output, flight_csv(comparison.table))
        else:
            from flightctl.report.html import what_if_page

            page = what_if_page(overview, what_if.overview, comparison.lines())
            write_atomically(output, page.encode())
        lines.append(f"Wrote {output}")
    emit(arguments, comparison.facts(), *lines)
    return comparison.identical is not False


def _setup(arguments: Namespace, overview: Overview) -> Setup:
    """As flown, but for what the options change."""
    replace, policy = msgspec.structs.replace, arguments.policy and read_policy(arguments.policy)
    if policy and not overview.setup:
        setup = Setup(policy, overview.settings)
    else:
        setup = setup_for_rerun(header_for_replay(overview.log))
        settings = read_settings(arguments.config) if arguments.config else setup.settings
        setup = replace(setup, policy=policy or setup.policy, settings=settings)
    if policy and (learned_on := policy.origin.autopilot) != overview.autopilot:
        cause = f"it was learned on {learned_on}, whose sticks are not those of this log"
        raise InputError(arguments.policy, cause, f"Give a policy for {overview.autopilot}")
    if not arguments.maneuver:
        return setup
    plan, notices = choose(arguments.maneuver)
    for notice in notices:
        note(notice)
    return replace(setup, plan=plan)


def _play(arguments: Namespace, overview: Overview, span_s: Span) -> bool:
    if arguments.port.lower().startswith(("udp:", "udpin:")):
        cause = "this would listen, and a ground station listens too"
        raise InputError(arguments.port, cause, "Give udpout:HOST:PORT")
    frames = timed_frames(overview, span_s)
    with stop_signals() as should_stop, open_port(arguments.port, arguments.baud) as port:
        note(f"Playing {arguments.log} to {arguments.port}.")
        played = play(frames, port, arguments.pace, should_stop)
    emit(arguments, {"played": played}, f"Played {played:,} messages.")
    return played > 0

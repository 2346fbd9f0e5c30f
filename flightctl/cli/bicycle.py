"""bicycle and its commands. Those that need SciPy or pygame import it themselves."""

import os
from argparse import Namespace
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from flightctl.cli.terminal import emit, progress
from flightctl.defaults import YOUR_PACE
from flightctl.errors import InputError
from flightctl.files import check_kind, check_output, check_suffix, write_atomically, write_stored
from flightctl.page import listing, page
from hil.bicycle.compare import compared
from hil.bicycle.files import read_agent, read_ride
from hil.bicycle.game.play import Play
from hil.bicycle.lessons import Lesson, taught
from hil.bicycle.report import Report
from hil.bicycle.tasks import STRAY_M, Course, start
from hil.bicycle.trials import judged


def sarsa(arguments: Namespace) -> bool:
    path = _page_path(arguments, output=arguments.output)
    weights = {"heading_weight": arguments.weight, "cross_weight": arguments.cross}
    course = _course(arguments, Course(arguments.task, **weights))
    chosen = arguments.episodes, arguments.annealing, arguments.epsilon, arguments.keep_going
    with progress("Learning", arguments.runs) as show:
        report = taught(Lesson(course, *chosen), _seeds(arguments), show)
    return _tell(arguments, report, path)


def kilometre(arguments: Namespace) -> bool:
    from hil.bicycle.kilometre import searched

    path = _page_path(arguments, output=arguments.output)
    with progress("Searching", arguments.evaluations) as show:
        report = searched(arguments.seed, arguments.evaluations, arguments.rides, show)
    return _tell(arguments, report, path)


def ride(arguments: Namespace) -> bool:
    agent = read_agent(arguments.agent)
    rules = _course(arguments, agent.course).rules
    return _tell(arguments, judged(agent.weights(), rules, arguments.seed, arguments.rides))


def experiment(arguments: Namespace) -> bool:
    from hil.bicycle.experiments import EXPERIMENTS, conduct

    path, chosen = _page_path(arguments), EXPERIMENTS[arguments.name]
    with progress("Experiment", len(chosen.arms)) as show:
        report = conduct(chosen, _seeds(arguments), show)
    return _tell(arguments, report, path)


def compare(arguments: Namespace) -> bool:
    path = _page_path(arguments, arguments.ride, arguments.agent)
    return _tell(arguments, compared(read_ride(arguments.ride), read_agent(arguments.agent)), path)


def check(arguments: Namespace) -> bool:
    from hil.bicycle.benchmarks import checked

    return _tell(arguments, checked(arguments.trajectory))


def play(arguments: Namespace) -> bool:
    agent = read_agent(arguments.agent) if arguments.agent else None
    if agent and arguments.task:
        raise InputError("--task", "an agent rides the task that it learned", "Leave one out")
    if arguments.checkpoints and not agent:
        raise InputError("--checkpoints", "only an agent has them", "Name an agent's file")
    if arguments.record:
        check_output(arguments.record)
        check_kind(arguments.record, "bicycle ride")
    yours = Course(arguments.task or ("goto" if arguments.goal else "balance"))
    course = _course(arguments, agent.course if agent else yours)
    os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"  # It would go to standard output.
    try:
        from hil.bicycle.game.window import run
    except ModuleNotFoundError as error:
        remedy = "Install the extra, as with `pip install '.[game]'`"
        raise InputError("bicycle play", f"it needs {error.name}", remedy) from None
    keep = partial(write_stored, arguments.record) if arguments.record else None
    pace = arguments.pace or (1.0 if agent else YOUR_PACE)
    game = Play(course, agent, arguments.seed, pace, arguments.checkpoints, keep)
    run(game)
    facts = {"rides": game.rides, "longest_s": game.longest_s, "pushed_s": game.pushed_s}
    emit(arguments, facts, f"Rides: {game.rides}. The longest lasted {game.longest_s:.1f} s.")
    return True


def _seeds(arguments: Namespace) -> range:
    return range(arguments.seed, arguments.seed + arguments.runs)


def _course(arguments: Namespace, course: Course) -> Course:
    course = replace(course, whipple_mps=arguments.whipple or course.whipple_mps)
    if arguments.goal:
        if course.task == "balance":
            raise InputError("--goal", "balancing has no goal", "Leave it out")
        course = replace(course, goal_m=tuple(arguments.goal))
        away_m = start(course.rules).to_goal_m
        if away_m <= course.rules.radius_m:
            raise InputError("--goal", "the bicycle starts within it", "Choose a farther one")
        if away_m > STRAY_M and course.task != "kilometre":
            raise InputError("--goal", "a ride ends when it is 1 km away", "Choose a nearer one")
    return course


def _page_path(arguments: Namespace, *inputs: Path, output: Path | None = None) -> Path:
    path = arguments.page or Path(f"bicycle-{arguments.name}.html")
    check_suffix(path, ".html")
    check_output(path, output, *inputs)
    if output:
        check_output(output)
        check_kind(output, "bicycle agent")
    return path


def _tell(arguments: Namespace, report: Report, path: Path | None = None) -> bool:
    facts, lines, figures, passed, agent = report
    if agent and arguments.output:
        write_stored(arguments.output, agent)
    if path:
        drawn = page(f"The bicycle: {arguments.name}", lines[0], None, listing(lines[1:]), *figures)
        write_atomically(path, drawn.encode())
        facts, lines = facts | {"page": str(path)}, [*lines, f"Drawn in {path}"]
    emit(arguments, facts, *lines)
    return passed

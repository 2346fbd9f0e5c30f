"""bicycle: training, judging and playing."""

import os
import time
from argparse import Namespace
from collections.abc import Mapping
from functools import partial
from math import inf
from pathlib import Path
from statistics import mean, median
from typing import Any

from msgspec.structs import replace

from flightctl.cli.terminal import emit, progress
from flightctl.errors import InputError
from flightctl.files import check_kind, check_output, check_suffix, write_atomically, write_stored
from flightctl.page import listing, page
from hil.bicycle import drawing, trials
from hil.bicycle.files import read_agent, read_ride
from hil.bicycle.game.play import YOUR_PACE, Play
from hil.bicycle.riders import PUSH_NM, tracked
from hil.bicycle.sarsa import Lesson, Run, train
from hil.bicycle.tasks import ENDINGS, STRAY_M, Course, start

LATE_REHEARSALS, CURVES_DRAWN = 50, 6


def sarsa(arguments: Namespace) -> bool:
    path = _page_path(arguments, output=arguments.output)
    weights = {"heading_weight": arguments.weight, "cross_weight": arguments.cross}
    course = _course(arguments, Course(arguments.task, **weights))
    lesson = Lesson(
        course, arguments.episodes, arguments.annealing, arguments.epsilon, arguments.keep_going
    )
    seeds = range(arguments.seed, arguments.seed + arguments.runs)
    runs: list[Run] = []
    with progress("Learning", len(seeds)) as show:
        for run in trials.in_parallel(partial(train, lesson), seeds):
            agent = runs[0].agent if runs else run.agent  # Only the first is worth its memory.
            runs.append(run._replace(agent=agent))
            show(len(runs))
    if arguments.output:
        write_stored(arguments.output, agent)

    firsts = [min(run.successes, default=None) for run in runs]
    middle = median(first or inf for first in firsts)
    speed = sum(run.steps for run in runs) / sum(run.cpu_s for run in runs)
    facts: dict[str, object] = {"episodes_to_success": firsts, "steps_per_s": speed}
    facts["median_episodes"] = middle if middle < inf else None
    lines = [
        f"{sum(map(bool, firsts))} of {len(runs)} runs succeeded"
        + (f", after a median of {middle:.0f} episodes." if middle < inf else "."),
        f"It learned at {speed / 1e6:.1f} million steps a second on one core.",
    ]
    if lesson.keep_going:
        counts, last = [len(run.successes) for run in runs], list(run.curve)[-LATE_REHEARSALS:]
        late = [len(set(last) & set(run.successes)) / len(last) for run in runs]
        facts |= {"successes": counts, "late_success_share": late}
        lines.append(
            f"On average {mean(counts):.1f} greedy episodes succeeded, "
            f"and {mean(late):.0%} of the last {len(last)}."
        )
    curves = {f"seed {n}": run.curve for n, run in zip(seeds[:CURVES_DRAWN], runs, strict=False)}
    tracks = {
        f"after {kept.after}": tracked(agent.weights(index), course.rules, kept.ride_seed)[1]
        for index, kept in enumerate(agent.checkpoints)
    }
    figures = (
        drawing.curves("Learning curve", "Learning episodes", "Greedy discounted return", curves),
        drawing.tyre_tracks(f"Greedy episodes of seed {agent.seed}.", course.rules, tracks),
    )
    _report(arguments, path, facts, lines, *figures)
    return middle < inf


def kilometre(arguments: Namespace) -> bool:
    from hil.bicycle.kilometre import train

    path, course = _page_path(arguments, output=arguments.output), Course("kilometre")
    began_s, began_cpu_s = time.monotonic(), time.process_time()
    with progress("Searching", arguments.evaluations) as show:
        agent, curve = train(course, arguments.seed, arguments.evaluations, show)
    took = {"train_s": time.monotonic() - began_s, "train_cpu_s": time.process_time() - began_cpu_s}
    if arguments.output:
        write_stored(arguments.output, agent)
    weights, rules = agent.weights(), course.rules
    facts = trials.fresh_rides(weights, rules, arguments.seed, arguments.rides) | took
    tracks = {f"ride {n + 1}": tracked(weights, rules, n)[1] for n in range(3)}
    figures = (
        drawing.curves("Learning curve", "Evaluations", "Metres gained", {"best": curve}),
        drawing.tyre_tracks("On fresh noise.", rules, tracks),
    )
    lines = [*_ride_lines(facts), f"Trained in {took['train_s']:.1f} s."]
    _report(arguments, path, facts, lines, *figures)
    return bool(facts["arrived_within_1_km"] >= 0.99 * arguments.rides)


def ride(arguments: Namespace) -> bool:
    agent = read_agent(arguments.agent)
    weights, rules = agent.weights(), _course(arguments, agent.course).rules
    facts = trials.fresh_rides(weights, rules, arguments.seed, arguments.rides)
    sturdiness = trials.pushed(weights, rules, arguments.seed)
    surely_s, evenly_s = sturdiness.longest_s(0.9), sturdiness.longest_s(0.5)
    emit(
        arguments,
        facts | {"longest_s_in_90_percent": surely_s, "longest_s_in_50_percent": evenly_s},
        *_ride_lines(facts),
        f"It survives a {PUSH_NM:g} N·m pulse of {surely_s:.3f} s in 90% of trials, "
        f"and of {evenly_s:.3f} s in half.",
    )
    return True


def experiment(arguments: Namespace) -> bool:
    from hil.bicycle.experiments import EXPERIMENTS, conduct

    path, chosen = _page_path(arguments), EXPERIMENTS[arguments.name]
    with progress("Experiment", len(chosen.arms)) as show:
        findings = conduct(chosen, range(arguments.seed, arguments.seed + arguments.runs), show)
    arms, lines = [], [f"Published: {chosen.claim}"]
    for (case, arm), found in findings.items():
        arms.append({"case": case, "arm": arm} | {k: one._asdict() for k, one in found.items()})
        measured = (f"{measure.replace('_', ' ')} {one}" for measure, one in found.items())
        lines.append(f"{case}, {arm}: {', '.join(measured)}")
    lines.append(f"Each arm is {arguments.runs} runs, and each range a 95% interval.")
    figures = (drawing.intervals(measure, findings) for measure in chosen.measures)
    _report(arguments, path, {"runs": arguments.runs, "arms": arms}, lines, *figures)
    return True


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


def compare(arguments: Namespace) -> bool:
    path = _page_path(arguments, arguments.ride, arguments.agent)
    yours, agent = read_ride(arguments.ride), read_agent(arguments.agent)
    weights, rules = agent.weights(), yours.course.rules
    outcome, track = tracked(weights, rules, yours.seed)
    tracks = {"you": yours.track, "agent": track}
    you = trials.manner(yours.track, yours.ending, rules)
    it = trials.manner(track, ENDINGS[outcome.ending], rules)
    alike = trials.agreement(weights, rules, yours.track)
    lines = [
        "You never steered."
        if alike is None
        else f"When you steered, the agent would have steered your way {alike:.0%} of the time.",
        *(
            f"{name}: {one['ending']} after {one['seconds']:.1f} s and {one['ridden_m']:.0f} m, "
            f"with {one['rms_tilt_deg']:.1f}° of tilt (RMS), {one['mean_torque_nm']:.1f} N·m "
            f"of torque and {one['reversals_per_s']:.1f} reversals a second."
            for name, one in (("You", you), ("The agent", it))
        ),
    ]
    if agent.course.rules != rules:
        lines.append("The agent learned another task, goal or bicycle than yours.")
    figures = drawing.side_by_side(rules, tracks)
    _report(arguments, path, {"you": you, "agent": it, "agreement": alike}, lines, *figures)
    return True


def check(arguments: Namespace) -> bool:
    from hil.bicycle import benchmarks as published

    weave, capsize = published.self_stable_mps()
    off_mps = max(abs(weave - published.WEAVE_MPS), abs(capsize - published.CAPSIZE_MPS))
    passed = off_mps <= published.SPEED_TOLERANCE_MPS
    facts = {"weave_mps": weave, "capsize_mps": capsize, "speed_error_mps": off_mps}
    lines = [f"Whipple: self-stable from {weave:.12f} to {capsize:.12f} m/s, off by {off_mps:.0e}."]
    if arguments.trajectory:
        facts |= published.trajectory_errors(arguments.trajectory)
        passed &= facts["step_error"] <= published.STEP_TOLERANCE
        lines.append(
            f"Randløv and Alstrøm: off by {facts['step_error']:.0e} in a step, "
            f"and by {facts['replay_error']:.0e} in a replay of {facts['steps']}."
        )
    emit(arguments, facts | {"passed": passed}, *lines, "Passed." if passed else "Failed.")
    return passed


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


def _ride_lines(facts: Mapping[str, Any]) -> list[str]:
    endings = ", ".join(f"{facts[name]} {name}" for name in ENDINGS if facts[name])
    lines = [f"Of {facts['rides']} fresh rides: {endings}, in a median {facts['median_s']:.1f} s."]
    if facts["ridden_m"]:
        lines.append("Those that arrived rode {:.1f} to {:.1f} m.".format(*facts["ridden_m"]))
    return lines


def _page_path(arguments: Namespace, *inputs: Path, output: Path | None = None) -> Path:
    path = arguments.page or Path(f"bicycle-{arguments.name}.html")
    check_suffix(path, ".html")
    check_output(path, output, *inputs)
    if output:
        check_output(output)
        check_kind(output, "bicycle agent")
    return path


def _report(
    arguments: Namespace, path: Path, facts: Mapping[str, object], lines: list[str], *figures: str
) -> None:
    drawn = page(f"The bicycle: {arguments.name}", lines[0], None, listing(lines[1:]), *figures)
    write_atomically(path, drawn.encode())
    emit(arguments, {**facts, "page": str(path)}, *lines, f"Drawn in {path}")

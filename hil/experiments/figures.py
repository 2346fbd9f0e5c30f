"""The experiments' results, as numbers and as one offline page."""

from typing import Any

import numpy as np
from plotly.graph_objects import Figure
from plotly.subplots import make_subplots

from flightctl.page import BLUE, GREY, PALETTE, listing, page, section
from flightctl.paths.maneuver import FIGURES, choose
from hil.bench.drawing import hovers_figure
from hil.bench.score import Score, ideal_path
from hil.experiments.runs import SEEDS, Runs

APEX_M = 5.0  # Of the triangle.
IDEAL = {"line": {"color": GREY, "dash": "dash"}, "mode": "lines", "name": "ideal"}


def _bowing_m(triangle: Score) -> tuple[float, float]:
    """How far above the climb, and above the descent, their middle halves were flown."""
    forward_m, up_m = triangle.poses[:, 0], -triangle.poses[:, 2]
    above_m = (up_m - (APEX_M - np.abs(forward_m))) / np.sqrt(2)
    middle = np.abs(-triangle.ideal[:, 2] - APEX_M / 2) < APEX_M / 4
    climb, descent = (
        above_m[middle & (side * triangle.ideal[:, 0] > 0)].mean() for side in (-1, 1)
    )
    return float(climb), float(descent)


def _errors_m(flown: dict[str, list[Score]]) -> dict[str, float]:
    return {name: float(np.mean([one.error_m for one in scores])) for name, scores in flown.items()}


def facts(runs: Runs) -> dict[str, Any]:
    bows_m = {name: list(map(_bowing_m, scores)) for name, scores in runs.triangles.items()}
    return {
        "hover_error_m": _errors_m(runs.hovers),
        "figure_error_m": _errors_m(runs.tracks),
        "z_delay_s": runs.z_delay_s,
        "bowing_m": {name: np.mean(each, axis=0).tolist() for name, each in bows_m.items()},
        "reward_error_m": {reward: _errors_m(flown) for reward, flown in runs.rewards.items()},
        "evaluations": runs.budgets,
        "returns": runs.returns,
    }


def lines(found: dict[str, Any]) -> list[str]:
    def listed(errors_m: dict[str, float]) -> str:
        return ", ".join(f"{name} {error_m:.3f} m" for name, error_m in errors_m.items())

    bows = (
        f"{name} {up:+.2f} m and {down:+.2f} m" for name, (up, down) in found["bowing_m"].items()
    )
    finals = (f"{name} numbers {returns[-1]:.0f}" for name, returns in found["returns"].items())
    return [
        f"Hover: {listed(found['hover_error_m'])}.",
        f"Figures: {listed(found['figure_error_m'])}.",
        f"Bowing of the climb and descent: {', '.join(bows)} (at {found['z_delay_s']:.2f} s).",
        *(
            f"Rewarded from the {name}: {listed(one)}."
            for name, one in found["reward_error_m"].items()
        ),
        f"Return after {found['evaluations'][-1]} evaluations: {', '.join(finals)}.",
    ]


def drawn(runs: Runs) -> str:
    found = facts(runs)
    without_m, with_m = np.abs(list(found["bowing_m"].values())).sum(axis=1)
    shrinks = bool(with_m < without_m)
    rewards = Figure()
    for (name, errors_m), colour in zip(found["reward_error_m"].items(), PALETTE, strict=False):
        rewards.add_bar(x=list(errors_m), y=list(errors_m.values()), name=name, marker_color=colour)
    numbers = Figure()
    for (name, returns), colour in zip(runs.returns.items(), PALETTE, strict=False):
        numbers.add_scatter(x=runs.budgets, y=returns, name=name, line_color=colour)
    return page(
        "The published experiments, on the simulated R-50",
        f"z-delay {'shrinks' if shrinks else 'does not shrink'} the triangle's bowing.",
        shrinks,
        listing(
            [*lines(found), f"Each figure is of {len(SEEDS)} runs, and each drawing of the first."]
        ),
        section(
            "Hover",
            "The default network beside the scripted pilot, in light gusts.",
            hovers_figure({name: scores[0] for name, scores in runs.hovers.items()}),
        ),
        section("The three figures", "The default network, in metres.", _tracks(runs)),
        section(
            "z-delay", "The published network's triangle, seen from the side.", _triangles(runs)
        ),
        section(
            "Projection against setpoint",
            "The published network, trained on its distance from the path or from the setpoint.",
            rewards.update_layout(yaxis_title="RMS distance from the path (m)", height=380),
        ),
        section(
            "Fixed against fresh random numbers",
            "The random walk on the published network, judged on scenarios that it never saw.",
            numbers.update_layout(
                xaxis_title="Evaluations", yaxis_title="Median return", height=380
            ),
        ),
    )


def _tracks(runs: Runs) -> Any:
    figure = make_subplots(cols=3, specs=[[{"type": "scene"}] * 3], subplot_titles=FIGURES)
    flown = {"line": {"color": BLUE, "width": 4}, "mode": "lines", "name": "flown"}
    for column, name in enumerate(FIGURES, 1):
        for poses, style in (
            (ideal_path(choose(name).plan)[0], IDEAL),
            (runs.tracks[name][0].poses, flown),
        ):
            x, y, z = poses[::5, 0], -poses[::5, 1], -poses[::5, 2]
            figure.add_scatter3d(x=x, y=y, z=z, showlegend=column == 1, row=1, col=column, **style)
    axes = {"xaxis": ("Forward", -8), "yaxis": ("Left", -8), "zaxis": ("Up", -4)}
    ranges = {
        axis: {"title": title, "range": [low, low + 16]} for axis, (title, low) in axes.items()
    }
    return figure.update_scenes(
        aspectmode="cube", camera_eye={"x": 0.8, "y": -2.2, "z": 0.9}, **ranges
    )


def _triangles(runs: Runs) -> Any:
    ideal = ideal_path(choose("triangle").plan)[0]
    figure = Figure().add_scatter(x=ideal[:, 0], y=-ideal[:, 2], **IDEAL)
    for (name, scores), colour in zip(runs.triangles.items(), PALETTE[1::-1], strict=True):
        figure.add_scatter(
            x=scores[0].poses[:, 0], y=-scores[0].poses[:, 2], name=name, line_color=colour
        )
    return figure.update_layout(
        xaxis_title="Forward (m)", yaxis={"title": "Up (m)", "scaleanchor": "x"}
    )

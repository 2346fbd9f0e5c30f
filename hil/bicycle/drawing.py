"""Learning curves, tyre tracks and intervals, for a page."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from plotly.graph_objects import Figure

from flightctl.arrays import Array
from flightctl.page import GREY, PALETTE, section
from hil.bicycle.riders import COLUMNS
from hil.bicycle.tasks import BALANCE, Rules

if TYPE_CHECKING:
    from hil.bicycle.experiments import Findings

MOST_POINTS = 2000  # Of a line.


def curves(title: str, x: str, y: str, lines: Mapping[str, Mapping[Any, float]]) -> str:
    figure = Figure(layout={"colorway": PALETTE, "xaxis_title": x, "yaxis_title": y})
    for name, line in lines.items():
        every = len(line) // MOST_POINTS + 1
        xs, ys = list(line)[::every], list(line.values())[::every]
        figure.add_scatter(x=xs, y=ys, name=name, mode="lines", line_width=1.3)
    return section(title, "", figure)


def tyre_tracks(text: str, rules: Rules, tracks: Mapping[str, Array]) -> str:
    y_axis = {"title": "y (m)", "scaleanchor": "x"}
    figure = Figure(layout={"xaxis_title": "x (m)", "yaxis": y_axis, "height": 650})
    for index, (name, track) in enumerate(tracks.items()):
        column = dict(zip(COLUMNS, track[:: len(track) // MOST_POINTS + 1].T, strict=True))
        for tyre, width in ("back", 2), ("front", 0.7):
            figure.add_scatter(
                x=column[f"{tyre}_x_m"].astype(np.float32),
                y=column[f"{tyre}_y_m"].astype(np.float32),
                mode="lines",
                line={"color": PALETTE[index % len(PALETTE)], "width": width},
                name=name,
                legendgroup=name,
                showlegend=tyre == "back",
            )
    if rules.task != BALANCE:
        (x0, y0), (x1, y1) = np.add(rules.goal_m, [[-rules.radius_m], [rules.radius_m]])
        figure.add_shape(type="circle", x0=x0, y0=y0, x1=x1, y1=y1, fillcolor=GREY, opacity=0.3)
    return section("Tyre tracks", f"{text} The thin line is the front tyre.", figure)


def intervals(measure: str, findings: "Findings") -> str:
    figure = Figure(layout={"colorway": PALETTE, "height": 380})
    for arm in dict.fromkeys(arm for _, arm in findings):
        cases = {case: found[measure] for (case, one), found in findings.items() if one == arm}
        value, low, high = np.array(list(cases.values()), float).T
        bars = {"array": high - value, "arrayminus": value - low}
        figure.add_bar(x=list(cases), y=value, error_y=bars, name=arm)
    return section(measure.replace("_", " ").capitalize(), "With 95% intervals.", figure)


def side_by_side(rules: Rules, tracks: Mapping[str, Array]) -> list[str]:
    """Until 10 s after the shorter ride, so that the longer one does not dwarf it."""
    steps = min(map(len, tracks.values())) + round(10 / rules.step_s)
    tracks = {name: track[:steps] for name, track in tracks.items()}
    drawn = [tyre_tracks("On the same course, in the same noise.", rules, tracks)]
    for title, column, unit in ("Tilt", "tilt_rad", "rad"), ("Torque", "torque_nm", "N·m"):
        lines = {
            name: {n * rules.step_s: value for n, value in enumerate(one[:, COLUMNS.index(column)])}
            for name, one in tracks.items()
        }
        drawn.append(curves(title, "Time (s)", f"Leftwards ({unit})", lines))
    return drawn

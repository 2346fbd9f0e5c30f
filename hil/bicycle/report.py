"""What a command found, and the drawings that several of them share."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from plotly.graph_objects import Figure

from flightctl.page import GREY, PALETTE, section
from hil.bicycle.files import Agent
from hil.bicycle.riders import Track
from hil.bicycle.tasks import BALANCE, Rules

MOST_POINTS = 2000  # Of a line.


class Report(NamedTuple):
    facts: dict[str, Any]
    lines: list[str]
    figures: Sequence[str] = ()
    passed: bool = True
    agent: Agent | None = None  # If it trained one.


def curves(title: str, x: str, y: str, lines: Mapping[str, Mapping[Any, float]]) -> str:
    figure = Figure(layout={"colorway": PALETTE, "xaxis_title": x, "yaxis_title": y})
    for name, line in lines.items():
        every = len(line) // MOST_POINTS + 1
        xs, ys = list(line)[::every], list(line.values())[::every]
        figure.add_scatter(x=xs, y=ys, name=name, mode="lines", line_width=1.3)
    return section(title, "", figure)


def tyre_tracks(text: str, rules: Rules, tracks: Mapping[str, Track]) -> str:
    y_axis = {"title": "y (m)", "scaleanchor": "x"}
    figure = Figure(layout={"xaxis_title": "x (m)", "yaxis": y_axis, "height": 650})
    for index, (name, track) in enumerate(tracks.items()):
        shown = track[:: len(track) // MOST_POINTS + 1]
        for tyre, width in ("back", 2), ("front", 0.7):
            figure.add_scatter(
                x=shown[f"{tyre}_x_m"].astype(np.float32),
                y=shown[f"{tyre}_y_m"].astype(np.float32),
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

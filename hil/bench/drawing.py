"""Hovers side by side."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from plotly.subplots import make_subplots

from flightctl.page import PALETTE, page, section
from hil.bench.score import SETTLE_S, Score
from hil.bench.trial import Result


def hovers_figure(scores: Mapping[str, Score]) -> Any:
    titles = "From above", "Distance from the point of engagement"
    figure = make_subplots(cols=2, subplot_titles=titles, column_widths=[0.4, 0.6])
    for (name, score), colour in zip(scores.items(), PALETTE, strict=False):
        errors, style = score.poses[:, :3], {"line": {"color": colour}, "legendgroup": name}
        label = f"{name}: {score.error_m:.3f} m RMS"
        figure.add_scatter(x=errors[:, 1], y=errors[:, 0], name=label, row=1, col=1, **style)
        time_s = np.linspace(SETTLE_S, score.duration_s, len(errors))
        figure.add_scatter(
            x=time_s, y=np.linalg.norm(errors, axis=1), showlegend=False, row=1, col=2, **style
        )
    return figure.update_layout(
        xaxis_title="Right (m)",
        yaxis={"title": "Forward (m)", "scaleanchor": "x"},
        xaxis2_title="Time from engagement (s)",
        yaxis2={"title": "Distance (m)", "rangemode": "tozero"},
    )


def draw_hovers(results: Mapping[str, Result], held: bool) -> str:
    figure = hovers_figure({name: one.score for name, one in results.items() if one.score})
    verdict = "flightctl held the aircraft." if held else "flightctl did not hold the aircraft."
    text = "Both meet the same kind of light gusts, and are measured by the simulator's truth."
    return page("The simulated R-50", verdict, held, section("Hover", text, figure))

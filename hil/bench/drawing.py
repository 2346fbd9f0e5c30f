"""Hovers side by side, as one offline page."""

from collections.abc import Mapping

import numpy as np
from plotly.subplots import make_subplots

from flightctl.page import PALETTE, page, section
from flightctl.state import STEP_S
from hil.bench.trial import Result


def draw_hovers(results: Mapping[str, Result]) -> str:
    titles = "From above", "Distance from the point of engagement"
    figure = make_subplots(cols=2, subplot_titles=titles, column_widths=[0.4, 0.6])
    for (name, result), colour in zip(results.items(), PALETTE, strict=False):
        errors = result.errors_ned_m
        style = {"line": {"color": colour}, "legendgroup": name}
        label = f"{name}: {result.rms_m or np.nan:.3f} m RMS"
        figure.add_scatter(x=errors[:, 1], y=errors[:, 0], name=label, row=1, col=1, **style)
        time_s, distance_m = np.arange(len(errors)) * STEP_S, np.linalg.norm(errors, axis=1)
        figure.add_scatter(x=time_s, y=distance_m, showlegend=False, row=1, col=2, **style)
    figure.update_layout(
        xaxis_title="East (m)",
        yaxis={"title": "North (m)", "scaleanchor": "x"},
        xaxis2_title="Time after settling (s)",
        yaxis2={"title": "Distance (m)", "rangemode": "tozero"},
    )
    held = next(iter(results.values())).held
    verdict = "flightctl held the aircraft." if held else "flightctl did not hold the aircraft."
    text = "Both meet the same kind of light gusts, and are measured by the simulator's truth."
    return page("The simulated R-50", verdict, held, section("Hover", text, figure))

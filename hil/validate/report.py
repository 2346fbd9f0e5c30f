"""The validation report: one offline page."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from plotly.subplots import make_subplots

from flightctl.link.pulses import UNIT_US
from flightctl.model.dynamics import ENVELOPE
from flightctl.page import BLUE, GREY, PALETTE, listing, page, section, table
from flightctl.state import CONTROLS, STEP_S
from hil.validate.findings import Findings
from hil.validate.response import gain_db, phase_deg
from hil.validate.verdict import LEAST_CORRELATION, LEAST_MOVEMENT, MOST_UNCERTAINTY

TITLES = (
    *("Forward speed (m/s)", "Sideways speed (m/s)", "Sink rate (m/s)"),
    *("Roll (rad)", "Pitch (rad)"),
    *("Roll rate (rad/s)", "Pitch rate (rad/s)", "Yaw rate (rad/s)"),
)
NEEDED = (
    f"over {UNIT_US * LEAST_MOVEMENT:.0f} µs",
    f"under {MOST_UNCERTAINTY:.0%}",
    f"over {LEAST_CORRELATION}",
)
ANSWERS = "roll rate", "pitch rate", "sink rate", "yaw rate"
SHOWN_RESETS = 12


def report(findings: Findings) -> str:
    headline, *problems = findings.words.verdict()
    sticks = [
        (control, f"{UNIT_US * movement:.1f} µs", f"{uncertainty:.1%}", f"{correlation:.2f}")
        for control, movement, _, uncertainty, correlation in zip(
            CONTROLS, *findings.evidence, strict=True
        )
    ]
    ranges = [
        (title, *(f"{end:.2f}" for end in findings.model.dynamics.flown[name]))
        for title, name in zip(TITLES, ENVELOPE, strict=True)
    ]
    return page(
        "Model validation",
        headline,
        not problems,
        listing([*problems, *findings.words.logs(), *findings.summary]),
        section("The aircraft", "", listing(findings.words.aircraft())),
        section(
            "The evidence for each stick",
            "How far it moved in 0.2 s, how much its response differs between refits, and how well "
            "2 s forecasts of its own axis follow held-out flight.",
            table(
                ("Stick", "Movement", "Uncertainty", "Correlation"), [*sticks, ("needed", *NEEDED)]
            ),
        ),
        section(
            "Error against horizon",
            "Mean squared error on held-out flight: of the model, of the model with each of its "
            "ideas changed, and of a linear model fitted to the same data.",
            _errors(findings),
        ),
        section(
            "Two-sigma bands",
            "The model runs on the held-out sticks and is reset to the truth every 2 s. The truth "
            "should stay in the band about 95% of the time; each title says how often it does.",
            _bands(findings),
        ),
        section(
            "Frequency responses",
            "Lines are the model in hover. Dots are measured from the log with the other sticks' "
            "effect removed, and mean little where the coherence is under 0.6.",
            _responses(findings),
        ),
        section(
            "What the data covers",
            "Speeds are through the air, in body axes.",
            table(("", "Lowest", "Highest"), ranges),
            listing(f"Short of data: {item.instruction}." for item in findings.still_to_fly),
            _airspeeds(findings),
        ),
    )


def _grid(titles: Sequence[str], columns: int, row_height: int) -> Any:
    rows = len(titles) // columns
    figure = make_subplots(rows, columns, subplot_titles=titles, vertical_spacing=0.3 / rows)
    return figure.update_annotations(font_size=13).update_layout(height=120 + rows * row_height)


def _errors(findings: Findings) -> Any:
    figure = _grid(TITLES, 4, 220)
    for (name, errors), colour in zip(findings.squared_errors.items(), PALETTE, strict=False):
        line = {"color": colour, "width": 3 if name == "model" else 1.5}
        for i, curve in enumerate(errors.T):
            style = {"name": name, "legendgroup": name, "showlegend": i == 0, "line": line}
            figure.add_scatter(
                x=findings.horizons_s, y=curve, row=1 + i // 4, col=1 + i % 4, **style
            )
    figure.update_yaxes(type="log", exponentformat="power", dtick=1)
    return figure.update_xaxes(title_text="Horizon (s)", row=2)


def _bands(findings: Findings) -> Any:
    bands = findings.bands
    shares = bands.inside.mean(axis=0)
    titles = [f"{title}: {share:.0%}" for title, share in zip(TITLES, shares, strict=True)]
    figure = _grid(titles, 2, 190)
    shown = np.unique(np.linspace(0, len(bands.starts) - 1, SHOWN_RESETS).astype(int))
    for i in range(len(TITLES)):
        truth, middle, sigma = (
            one[:, i, shown].T.ravel() for one in (bands.truth, bands.middle, bands.sigma)
        )
        where = {"x0": STEP_S, "dx": STEP_S, "row": 1 + i // 2, "col": 1 + i % 2, "mode": "lines"}
        band = {"line_width": 0, "fillcolor": "rgba(0,114,178,0.35)", "legendgroup": "band"}
        figure.add_scatter(y=middle - 2 * sigma, showlegend=False, name="band", **band, **where)
        figure.add_scatter(
            y=middle + 2 * sigma, fill="tonexty", name="band", showlegend=i == 0, **band, **where
        )
        line = {"color": "black", "width": 1}
        figure.add_scatter(
            y=truth, name="truth", legendgroup="truth", showlegend=i == 0, line=line, **where
        )
    figure.update_xaxes(matches="x")
    return figure.update_xaxes(title_text="Samples of 2 s, end to end (s)", row=4)


def _responses(findings: Findings) -> Any:
    titles = [f"{control} → {answer}" for control, answer in zip(CONTROLS, ANSWERS, strict=True)]
    figure = _grid([*titles, *[""] * 8], 4, 170)
    frequencies_radps, measured, coherence = findings.measured
    ours = gain_db(findings.responses), phase_deg(findings.responses)
    for i in range(4):
        # Each measured phase is drawn on the turn that is nearest to the model's.
        near = np.interp(frequencies_radps, findings.frequencies_radps, ours[1][:, i])
        phase = near + (np.angle(measured[:, i], deg=True) - near + 180) % 360 - 180
        for row, values in enumerate((gain_db(measured[:, i]), phase, coherence[:, i]), 1):
            dots = {"mode": "markers", "marker": {"color": GREY, "size": 5}, "name": "log"}
            figure.add_scatter(x=frequencies_radps, y=values, row=row, col=i + 1, **dots)
        for row, values in enumerate(ours, 1):
            line = {"line_color": BLUE, "name": "model"}
            figure.add_scatter(
                x=findings.frequencies_radps, y=values[:, i], row=row, col=i + 1, **line
            )
    for row, title in enumerate(("Gain (dB)", "Phase (°)", "Coherence"), 1):
        figure.update_yaxes(title_text=title, row=row, col=1)
    figure.update_yaxes(range=[0, 1.05], row=3).update_xaxes(title_text="rad/s", row=3)
    figure.update_xaxes(type="log", tickvals=[0.5, 1, 2, 5, 10, 20])
    return figure.update_layout(showlegend=False)


def _airspeeds(findings: Findings) -> Any:
    forward, right, _ = findings.airspeeds_mps.T
    figure = _grid(["Airspeed, every half second"], 1, 340)
    figure.add_scatter(x=right, y=forward, mode="markers", marker={"color": BLUE, "size": 4})
    figure.update_xaxes(title_text="Right (m/s)")
    return figure.update_yaxes(title_text="Forward (m/s)", scaleanchor="x")

"""The page's tables and lists."""

from collections.abc import Iterator
from html import escape
from typing import Any

import numpy as np

from flightctl.logs.series import rms
from flightctl.page import folded, listing, section, table
from flightctl.report.panels import DEGREES, LINK, NEU, RATES
from flightctl.report.review import Review
from flightctl.words import listed

MOST_ROWS, OPEN_ROWS = 1000, 16
ESTIMATORS = {
    "autopilot": "the autopilot's estimate",
    "own": "its own filter. Before and after that, the plots show the autopilot's estimate",
}


def flown(reviews: list[Review]) -> Iterator[str]:
    several = len(reviews) > 1
    header = "Flown", "From", "To", "Error (RMS)", "At worst", "Heading (RMS)", "Saturated"
    rows = [
        [
            *[review.name] * several,
            stage.name + ", broken off" * (not stage.finished),
            *(f"{time_s:.1f} s" for time_s in (stage.start_s, stage.end_s)),
            *(f"{error_m:.3f} m" for error_m in (stage.error_m, stage.worst_error_m)),
            f"{stage.heading_error_deg:.1f}°",
            f"{stage.saturated:.1%}",
        ]
        for review in reviews
        for engagement in review.engagements
        for stage in engagement.stages
    ]
    if rows:
        stages = _long("stages", table(["Log"] * several + [*header], rows[-MOST_ROWS:]), len(rows))
        yield f'<div id="stages">{stages}</div>'
    notes = [
        f"{review.name}: " * several + note
        for review in reviews
        for note in review.overview.log.damage()
    ]
    if notes:
        yield listing(notes)


def timeline(review: Review) -> Iterator[dict[str, Any]]:
    """Bars and points in three lanes. plotly reads some markup, so these texts are escaped too."""
    overview = review.overview
    for phase in overview.phases[-MOST_ROWS:]:
        kind = "mode" if phase.flying else "ground"
        yield {"lane": "mode", "kind": kind, "span": phase[:2], "text": escape(phase.mode)}
    for engagement in review.engagements[-MOST_ROWS:]:
        stages = [stage[:3] for stage in engagement.stages] or [("engaged", *engagement[:2])]
        for name, *span_s in stages:
            yield {"lane": "flightctl", "kind": "stage", "span": span_s, "text": escape(name)}
    for text in overview.texts[-MOST_ROWS:]:
        kind = "warning" if text.warns else "notice"
        yield {"lane": "events", "kind": kind, "span": [text.time_s], "text": escape(text.text)}


def events(review: Review) -> Iterator[str]:
    if texts := review.overview.texts:
        rows = (
            (f"{text.time_s:.2f} s", text.source, "⚠ " * text.warns + text.text)
            for text in texts[-MOST_ROWS:]
        )
        listed_events = _long("events", table(("Time", "From", "Event"), rows), len(texts))
        yield f'<div id="events">{listed_events}</div>'


def measures(review: Review, part: str) -> Iterator[str]:
    """What stands under a section's plots."""
    groups, forecast = review.overview.groups, review.forecast
    if part == "Controls" and (commands := groups.get("commands")):
        low_us, high_us = commands.values.min(), commands.values.max()
        yield f"<p>The commands ran from {low_us:.0f} to {high_us:.0f} µs, of 1000 to 2000.</p>"
    busy_ms = 1000 * review.overview.log.series("calls", "busy_s").cleaned().values
    if part == LINK and busy_ms.any():
        times = [f"{one:.2f} ms" for one in np.percentile(busy_ms, [50, 99, 99.9, 100])]
        header = "Calls", "Median", "99%", "99.9%", "Longest"
        yield table(header, [[f"{len(busy_ms):,}", *times]])
    if part == "Model" and forecast:
        logged = np.hstack(
            [groups[name].at(forecast.time_s) for name in ("velocity", "body rates")]
        )
        rows = [
            [
                label,
                *(f"{v:.2f} m/s" for v in one[:3]),
                *(f"{v * DEGREES:.2f} °/s" for v in one[3:]),
            ]
            for label, one in (
                ("Forecast's error (RMS)", rms(forecast.values - logged)),
                ("The flight's own spread", logged.std(axis=0)),
            )
        ]
        yield table(["", *NEU, *RATES], rows)


def contents(review: Review) -> Iterator[str]:
    overview, log = review.overview, review.overview.log
    text = f"A {log.format} log of {len(log.data) / 1e6:.1f} MB."
    facts = overview.lacks_in_words
    if setup := overview.setup:
        origin = setup.policy.origin
        logs = listed([one.name for one in origin.logs])
        facts.append(f"The policy was learned in {origin.mode}, from {logs}.")
        facts.append(f"It flew on {ESTIMATORS[setup.estimator]}.")
    elif not review.forecast:
        facts.append("With --model, the report also forecasts what was flown in that model's mode.")
    sources = [
        (name, series.name, f"{len(series.time_s):,}") for name, series in overview.groups.items()
    ]
    counts = [(name, f"{count:,}") for name, count in sorted(log.counts.items())]
    yield section(
        f"About {review.name}",
        " ".join([text, *facts]),
        folded("Where each plot comes from", table(("Quantity", "Message", "Samples"), sources)),
        _long("kinds of message", table(("Message", "Records"), counts[-MOST_ROWS:]), len(counts)),
    )


def _long(kind: str, rows: str, count: int) -> str:
    title = (
        f"All {count} {kind}" if count <= MOST_ROWS else f"The last {MOST_ROWS} of {count:,} {kind}"
    )
    return folded(title, rows) if count > OPEN_ROWS else rows

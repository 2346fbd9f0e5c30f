"""The page: its words and tables here, and its plots as data for `report.js`."""

from collections.abc import Iterator
from html import escape
from importlib.resources import files
from itertools import groupby
from typing import Any

import msgspec
import numpy as np

from flightctl.logs.overview import Overview
from flightctl.page import PALETTE, page, section
from flightctl.report import tables
from flightctl.report.panels import HEALTH, LINK, panels_of
from flightctl.report.review import Review, review_of
from flightctl.report.thinning import packed, thinned
from flightctl.report.verdict import Verdict

MOST_TRACK_POINTS, MOST_MARKS, MOST_STAGES = 120_000, 100, 1000
INTRODUCTIONS = {
    "Errors": "By the estimate that was flown on, whose own error the log cannot show.",
    "Model": "From every half second, the model forecasts the next one from the sticks alone.",
}
BAR = (
    '<div id="bar"><button id="play">Play</button><input id="slider" type="range" step="any" '
    'aria-label="Time"><output id="clock"></output><button id="whole">Whole flight</button></div>'
)
TRACKS = '<div id="tracks"><div id="track"></div><div id="plan"></div></div>'


def report_page(review: Review, other: Review | None = None) -> str:
    if not other:
        return _page(f"Flight review: {review.name}", review.verdict, [(review, 0.0)])
    sentences = [f"{one.name}: {one.verdict}" for one in (review, other)]
    goods = review.verdict.good, other.verdict.good
    verdict = Verdict(sentences, False if False in goods else goods[0])
    flights = [(review, 0.0), (other, review.start_s - other.start_s)]
    return _page(f"{review.name} and {other.name}", verdict, flights, moved=True)


def what_if_page(flight: Overview, what_if: Overview, sentences: list[str]) -> str:
    flown, other = review_of(flight), review_of(what_if)
    return _page(f"What if: {flown.name}", Verdict(sentences, None), [(flown, 0.0), (other, 0.0)])


def _page(
    title: str, verdict: Verdict, flights: list[tuple[Review, float]], moved: bool = False
) -> str:
    """Each flight has a shift in time. If they are `moved`, their tracks start together too."""
    reviews = [review for review, _ in flights]
    first, origin_s = reviews[0], reviews[0].overview.span_s[0]
    shifted = [(review, shift_s - origin_s) for review, shift_s in flights]
    plots = _plots(shifted)
    spans_s = [np.add(review.overview.span_s, shift_s) for review, shift_s in shifted]
    marks = [text for text in first.overview.texts if text.warns][-MOST_MARKS:]
    data = {
        "origin": origin_s,
        "span": [origin_s + float(np.min(spans_s)), origin_s + float(np.max(spans_s))],
        "start": float(
            first.engagements[-1].end_s if first.engagements else first.overview.span_s[1]
        ),
        "engaged": [[one.start_s, one.end_s] for one in first.engagements][-MOST_STAGES:],
        "marks": [text.time_s for text in marks],
        "timeline": [*tables.timeline(first)],
        "plots": [*plots.values()],
        "tracks": [*_tracks(shifted, moved)],
    }
    parts = [*tables.flown(reviews), BAR]
    if data["tracks"]:
        text = "It zooms with the plots below. Drag the slider, or click in any plot."
        parts.append(section("Track", text, TRACKS))
    text = "All plots share one time axis: drag across one to zoom, and double-click to go back."
    parts.append(section("Timeline", text, '<div id="timeline" class="plot"></div>'))
    parts += tables.events(first)
    for name, some in groupby(enumerate(plots), key=lambda one: one[1][0]):
        kind = "plot health" if name in (HEALTH, LINK) else "plot"
        holders = [
            f'<h3>{escape(key[1])}</h3><div id="plot{n}" class="{kind}"></div>' for n, key in some
        ]
        extra = tables.measures(first, name)
        parts.append(section(name, INTRODUCTIONS.get(name, ""), *holders, *extra))
    parts += [part for review in reviews for part in tables.contents(review)]
    # With every < escaped, no text can end the script.
    encoded = msgspec.json.encode(data, enc_hook=float).decode().replace("<", "\\u003c")
    here = files(__package__)
    script = f'<script id="data" type="application/json">{encoded}</script>'
    script += f"<script>{here.joinpath('report.js').read_text('utf-8')}</script>"
    style = f"<style>{here.joinpath('report.css').read_text('utf-8')}</style>"
    return page(title, str(verdict), verdict.good, style, *parts, script)


def _plots(flights: list[tuple[Review, float]]) -> dict[tuple[str, str], list[dict[str, Any]]]:
    """The lines of each, by section and title."""
    plots: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for number, (review, shift_s) in enumerate(flights):
        for part, title, names, series, beside in panels_of(review.overview, review.forecast):
            for label, one in filter(None, [series and ("", series), beside]):
                for column, name in enumerate(names):
                    time_s, values = thinned(one.time_s + shift_s, one.values[:, [column]])
                    group = ", ".join(filter(None, [review.name * bool(number), label]))
                    line = {"name": name, "group": escape(group), "colour": PALETTE[column]}
                    line |= {"t": packed(time_s), "y": packed(values)}
                    style = {"dotted": bool(label), "other": bool(number)}
                    plots.setdefault((part, title), []).append(line | style)
    sections = [*dict.fromkeys(part for part, _ in plots)]
    return dict(sorted(plots.items(), key=lambda item: sections.index(item[0][0])))


def _tracks(flights: list[tuple[Review, float]], moved: bool) -> Iterator[dict[str, Any]]:
    anchor = None
    for number, (review, shift_s) in enumerate(flights):
        if not (position := review.overview.groups.get("position")):
            continue
        start = position.held_at(np.array([review.start_s]))[0]
        anchor = start if anchor is None or not moved else anchor
        time_s, places = thinned(
            position.time_s, position.values + anchor - start, MOST_TRACK_POINTS
        )
        attitude = review.overview.groups.get("attitude")
        stages = [stage for one in review.engagements for stage in one.stages][-MOST_STAGES:]
        ideals = [
            {
                "span": [stage.start_s + shift_s, stage.end_s + shift_s],
                "place": [*map(packed, (stage.ideal_ned_m + anchor - start).T)],
            }
            for stage in stages
        ]
        yield {
            "name": escape(review.name if len(flights) > 1 else "flown"),
            "colour": PALETTE[number],
            "t": packed(time_s + shift_s),
            "place": [*map(packed, places.T)],
            "yaw": packed(attitude.held_at(time_s)[:, 2]) if attitude else None,
            "ideals": ideals,
        }

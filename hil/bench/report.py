"""Outcomes as a table, and as JUnit XML."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any
from xml.etree import ElementTree

from hil.bench.outcome import Outcome

HEADINGS = "scenario", "manoeuvre", "wind", "error", "heading", "time", "fastest stick", "release"
BLAME = "the bench ran late, so this says nothing of the runtime"
JUNIT_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
NOT_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def table(outcomes: Sequence[Outcome]) -> list[str]:
    rows = [(*HEADINGS, ""), *map(_row, outcomes)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lines += [
        f"{one.scenario}, {one.maneuver}: {note}"
        for one in outcomes
        for flight in one.flights
        for note in _notes(flight)
    ]
    failed = sum(1 for one in outcomes if one.failures)
    skipped = sum(1 for one in outcomes if one.skipped)
    passed = len(outcomes) - failed - skipped
    return [*lines, f"{passed} passed, {failed} failed, {skipped} skipped"]


def _row(one: Outcome) -> tuple[str, ...]:
    figures: tuple[str, ...] = ("",) * 4
    if rates := one.stick_rates_per_s:
        error, heading = f"{one.error_m:.3f} m", f"{one.heading_error_deg:.2f}°"
        figures = error, heading, f"{one.duration_s:.1f} s", f"{max(rates):.2f}/s"
    releases_s: list[Any] = [flight["release_s"] for flight in one.flights if "release_s" in flight]
    release = f"{max(releases_s):.2f} s" if releases_s else ""
    verdict = f"skipped: {one.skipped}" if one.skipped else "passed"
    if one.failures:
        verdict = f"FAILED: {_reasons(one)}"
    return one.scenario, one.maneuver, f"{one.wind_mps:g} m/s", *figures, release, verdict


def _reasons(one: Outcome) -> str:
    return "; ".join([BLAME, *one.failures] if one.bench_at_fault else one.failures)


def _notes(flight: dict[str, Any]) -> Iterator[str]:
    if outside_s := flight.get("outside_data_s"):
        yield f"the model left its data ({_listed(outside_s)} s), and is a guess there"
    if (figures := flight["events"].get("figure_done", 0)) > 1:
        yield f"{figures} figures, {len(flight['handbacks'])} hand-backs"
    if "ticks" in flight:
        yield from timing_lines(flight)
    if memory_mib := flight.get("memory_mib"):
        yield f"the runtime's memory: {_listed(memory_mib)} MiB"


def timing_lines(facts: dict[str, Any]) -> list[str]:
    answers = f"; latency {_listed(facts['latency_ms'])} ms" if facts["latency_ms"] else ""
    return [
        f"{facts['missed_ticks']} of {facts['ticks']} ticks missed{answers}",
        f"the bench began {facts['late_bench_steps']} steps late; "
        f"lateness {_listed(facts['bench_lateness_ms'])} ms",
    ]


def _listed(values: dict[str, float]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {value:g}" for name, value in values.items())


def junit(outcomes: Sequence[Outcome]) -> bytes:
    """A failure that the bench caused is an error."""
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name="flightctl hil")
    for one in outcomes:
        name = f"{one.maneuver} in {one.wind_mps:g} m/s"
        case = ElementTree.SubElement(suite, "testcase", classname=one.scenario, name=name)
        if one.failures or one.skipped:
            kind = "skipped" if one.skipped else "error" if one.bench_at_fault else "failure"
            ElementTree.SubElement(case, kind, message=one.skipped or _reasons(one))
        ElementTree.SubElement(case, "system-out").text = json.dumps(one._asdict())
    for total, tag in JUNIT_TOTALS.items():
        suite.set(total, str(len(suite.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return NOT_XML.sub("?", ElementTree.tostring(root, "unicode")).encode() + b"\n"

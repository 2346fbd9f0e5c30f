import os
import shutil

import pytest
from msgspec.structs import replace
from playwright.sync_api import sync_playwright
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from tests.flightctl.logs.flights import flown, log_of, run, saved
from tests.helpers import frames_of

TEXT = "</script><img src=//a.test/x onerror=alert(1)>"
NAME = "<b>bold<a href=x>&amp;.tlog"
RANGES = "[...document.querySelectorAll('.plot')].map(plot => String(plot.layout.xaxis.range))"


@pytest.fixture
def tab():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        tab = browser.new_context(offline=True).new_page()
        tab.set_default_timeout(180_000)
        yield tab
        browser.close()


def test_two_flights_work_offline_and_markup_stays_text(tab, tmp_path, capsys):
    setup, calls = flown()
    told = frames_of(mavlink.MAVLink_statustext_message(2, TEXT.encode()))
    calls = [*calls[:300], replace(calls[300], received=calls[300].received + told), *calls[301:]]
    (tmp_path / "a.tlog").write_bytes(log_of(setup, calls))
    logs, page = (tmp_path / "a.tlog", saved(tmp_path, "too fast", NAME)), tmp_path / "a.html"
    assert run(capsys, "report", *logs, "-o", page)[0] == 0
    troubles = []
    for kind in "pageerror", "dialog":
        tab.on(kind, lambda trouble: troubles.append(trouble))
    tab.on("console", lambda line: line.type == "error" and troubles.append(line.text))
    tab.on("request", lambda one: one.url.startswith(("file:", "data:")) or troubles.append(one))
    tab.goto(page.as_uri())
    tab.wait_for_selector("body[data-drawn]")

    assert NAME in tab.inner_text("h1")
    assert "faster than the limit" in tab.inner_text(".verdict")
    assert TEXT in tab.text_content("#events")
    assert NAME in tab.locator("#plan .legendtext").all_text_contents()
    assert tab.locator("body b, body a[href=x], svg a, body > img, #events img").count() == 0
    assert tab.locator("#track canvas").count() == 1

    heights_m = []
    for time_s in "4", "14":
        tab.locator("#slider").evaluate(f"e => (e.value = {time_s}, e.oninput({{target: e}}))")
        tab.evaluate("new Promise(requestAnimationFrame)")
        heights_m.append(tab.evaluate("document.getElementById('track').data[0].z[0]"))
    assert heights_m[1] - heights_m[0] == pytest.approx(1, abs=0.2)

    plot = tab.locator("#plot0")
    plot.evaluate("e => e.scrollIntoView({block: 'center'})")
    box, before = plot.bounding_box(), tab.get_attribute("body", "data-drawn")
    tab.mouse.move(box["x"] + 300, box["y"] + 90)
    tab.mouse.down()
    tab.mouse.move(box["x"] + 600, box["y"] + 90, steps=2)
    tab.mouse.up()
    tab.wait_for_selector(f"body:not([data-drawn='{before}'])")
    ranges = tab.evaluate(RANGES)
    assert (len(ranges) > 12, len({*ranges}), ranges[0] != before) == (True, 1, True)
    assert troubles == []

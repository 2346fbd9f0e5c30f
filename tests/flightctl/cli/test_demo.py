from types import SimpleNamespace

from flightctl.cli import demo
from flightctl.logs.replay import replay
from tests.flightctl.logs.flights import run


def test_the_demo_hovers_flies_the_figures_and_ends_in_a_report(
    tmp_path, capfd, monkeypatch, model, policy
):
    # Learning has tests of its own.
    monkeypatch.setattr("flightctl.cli.demo.PILOTED_S", 20)
    monkeypatch.setattr("hil.identify.model.identify", lambda _: SimpleNamespace(model=model))
    monkeypatch.setattr(demo, "trained", lambda *_: policy)
    code, facts = run(capfd, "demo", "--out", tmp_path, "--seconds", 1)
    assert (code, facts["held"]) == (0, True)
    assert facts["error_m"] < 0.15
    assert [*facts["figures_error_m"]] == ["triangle", "nose-in-circle", "rectangle"]
    assert max(facts["figures_error_m"].values()) < 0.12
    assert (
        "the triangle, the nose-in-circle and the rectangle"
        in (tmp_path / "report.html").read_text()
    )
    assert "scripted pilot" in (tmp_path / "hover.html").read_text()
    assert replay((tmp_path / "flight.tlog").read_bytes()).identical

import json

from flightctl.cli.main import main
from hil.experiments import runs


def test_the_published_findings_reproduce(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(runs, "SEEDS", range(1))
    monkeypatch.setattr(runs, "FRESH_SETS", 4)
    monkeypatch.setattr(runs, "BUDGET_SHARES", (0.1,))
    assert (
        main(["experiments", "-o", str(tmp_path / "page.html"), "--evaluations=2000", "--json"])
        == 0
    )
    found = json.loads(capsys.readouterr().out)
    assert found["hover_error_m"]["flightctl"] < found["hover_error_m"]["scripted pilot"] / 2
    (up, down), delayed = found["bowing_m"]["without z-delay"], found["bowing_m"]["with z-delay"]
    assert down < 0 < up
    assert sum(map(abs, delayed)) < 0.7 * (up - down)
    assert (
        found["reward_error_m"]["projection"]["triangle"]
        < found["reward_error_m"]["setpoint"]["triangle"]
    )
    assert "Fixed against fresh" in (tmp_path / "page.html").read_text()

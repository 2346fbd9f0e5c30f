import re

import numpy as np
import pytest

from flightctl.cli.main import main
from flightctl.errors import InputError
from flightctl.logs.columns import COLUMNS
from flightctl.settings import read_settings
from tests.flightctl.logs.motion import csv_of, error_of, read, table

CLEAN = csv_of(table())


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  "),
        CLEAN.replace(",", ";").replace(".", ","),
        re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
        "\ufeffFlight 3; calm, 20 °C\r\n\r\n" + CLEAN.upper().replace("\n", ",\r\n,,,\r\n"),
        CLEAN.replace("time_s", "Time (s)").replace("\n", "\r"),
        "".join(f"x,{','.join(line.split(',')[::-1])}\n" for line in CLEAN.splitlines()),
        CLEAN + "12.02,12.0",
        CLEAN.replace("\n2.000000", "\n1.99" + ",NA,#N/A, ,null" * 4 + "\n2.000000"),
    ],
    ids=range(11),
)
def test_as_people_save_it(text):
    flight = read(text)
    (stretch,) = flight.stretches
    assert (flight.mode, flight.autopilot, len(stretch.rows)) == ("ACRO", "ardupilot", 601)
    assert error_of(stretch).max() < 1e-6


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace(".", ","), "line 2 has 34 cells"),
        (CLEAN.replace(",", ";").replace("\n2.000000", "\n2,000"), r"commas \(line 102\)"),
        (CLEAN.replace("\n2.000000", "\ntwo"), "line 102 has 'two' for time_s"),
        (CLEAN.replace("\n2.000000,", "\n"), "line 102 has 16 cells"),
        (CLEAN.replace("\n2.000000", "\n1.0"), "backwards at line 102"),
        (CLEAN.replace("tail", "rudder"), "no column tail"),
        (CLEAN.replace("tail", "tail,Tail"), "several columns named tail"),
        (re.sub(r"\n(\d+\.\d)\d+", r"\n\1", CLEAN), "stands still"),
        (re.sub(r",[-\d.]+\n", ",\n", CLEAN), "column tail is empty"),
        (CLEAN.splitlines()[0], "no two rows"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        (csv_of(table(rate_hz=10)), "sticks at 10 Hz"),
    ],
    ids=range(12),
)
def test_a_doubtful_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("names", "factor", "cause"),
    [
        ("time_s", 1000, "20 s apart"),
        ("time_s", 2, "changes by 0.5 times"),
        ("roll_rad", 57.3, "roll_rad .* degrees"),
        ("p_radps", 57.3, "p_radps .* degrees"),
        ("p_radps", -1, "roll_rad changes by -1 times"),
        ("north_m", 3.28, "north_m changes by 3.3 times"),
        ("v_east_mps", 100, "east_m changes by 0.01 times"),
        ("east_m v_east_mps", 3.28, "3.3 times what the tilt"),
        ("east_m v_east_mps", -1, "-0.9. times what the tilt"),
        ("tail", 100, "tail .* per cent"),
    ],
)
def test_a_wrong_unit_is_caught(names, factor, cause):
    rows = table()
    rows[:, [COLUMNS.index(name) for name in names.split()]] *= factor
    with pytest.raises(InputError, match=cause):
        read(csv_of(rows))


@pytest.mark.parametrize("names", [COLUMNS, COLUMNS[:13]])
def test_a_review_of_a_wrong_unit_says_so(tmp_path, capsys, names):
    rows = table()[:, : len(names)]
    rows[:, 4] = np.degrees(rows[:, 4])
    (path := tmp_path / "a.csv").write_text(csv_of(rows, names))
    assert main(["export", str(path), "-o", str(tmp_path / "b.csv")]) == 0
    assert "may be misread: roll_rad reaches" in capsys.readouterr().out


def settings_of(tmp_path, text):
    (tmp_path / "aircraft.toml").write_text(text, encoding="utf-8")
    return read_settings(tmp_path / "aircraft.toml")


def test_a_mapping_converts_names_and_units(tmp_path):
    rows = table()
    rows[:, 0] *= 1000
    rows[:, 3] /= -0.3048
    rows[:, 4] = np.degrees(rows[:, 4])
    rows[:, 8] *= 100
    rows[:, 13] = 1500 + 500 * rows[:, 13]
    rows[:, 15] = (rows[:, 15] + 1) / 2
    rows[:, 16] += 0.25
    text = csv_of(rows).replace("down_m,", "Height [ft],").replace("lateral", "CH1")
    mapping = """
        [csv]
        mode = "STABILIZE"
        [csv.columns]
        time_s.unit = "ms"
        down_m = { name = "Height [ft]", unit = "ft", scale = -1 }
        roll_rad.unit = "deg"
        v_east_mps.unit = "cm/s"
        lateral = { name = "CH1", unit = "µs" }
        collective.unit = "0..1"
        tail.offset = -0.25
    """
    flight = read(text, settings_of(tmp_path, mapping))
    assert flight.mode == "STABILIZE"
    assert error_of(flight.stretches[0]).max() < 1e-5


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('roll.unit = "deg"', "'roll' is none of"),
        ('roll_rad.unit = "ft"', "none of rad, deg"),
        ("tail.scale = 0", "scale of tail"),
        ("tail.scale = nan", "scale"),
    ],
)
def test_a_wrong_mapping_is_named(tmp_path, line, cause):
    with pytest.raises(InputError, match=cause):
        settings_of(tmp_path, f"[csv.columns]\n{line}")

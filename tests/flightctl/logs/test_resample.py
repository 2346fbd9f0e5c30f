import numpy as np
import pytest

from flightctl.errors import InputError
from flightctl.logs.columns import COLUMNS
from flightctl.logs.read import read_flight
from flightctl.settings import Settings
from tests.flightctl.logs.motion import csv_of, error_of, read, table

STATE = COLUMNS[1:13]


@pytest.mark.parametrize(("rate_hz", "shake_hz"), [(123, 45), (400, 48), (400, 103)])
def test_vibration_does_not_alias_and_nothing_is_delayed(rate_hz, shake_hz):
    rows = table(6, rate_hz)
    for name in "p_radps", "lateral":
        rows[:, COLUMNS.index(name)] += 0.5 * np.sin(2 * np.pi * shake_hz * rows[:, 0])
    (stretch,) = read(csv_of(rows)).stretches
    assert stretch.measured.all()
    assert error_of(stretch).max() < 0.003
    assert error_of(stretch)[0] < 1e-4  # At 1 m/s, a delay of 0.1 ms.


@pytest.mark.parametrize("rate_hz", [50, 125])
@pytest.mark.parametrize("name", STATE)
def test_an_outlier_is_replaced_and_marked(name, rate_hz):
    rows = table(6, rate_hz)
    rows[3 * rate_hz, COLUMNS.index(name)] += 1
    (stretch,) = read(csv_of(rows)).stretches
    assert stretch.start_s + np.flatnonzero(~stretch.measured) / 50 == pytest.approx([3])
    assert error_of(stretch).max() < 0.003


@pytest.mark.parametrize("rate_hz", [25, 50, 125])
@pytest.mark.parametrize(("name", "step"), [("down_m", 0.3), ("yaw_rad", 0.1), ("v_down_mps", 0.5)])
def test_an_estimator_reset_splits_the_stretch(name, step, rate_hz):
    rows, column = table(12, rate_hz), COLUMNS.index(name)
    rows[5 * rate_hz + 1 :, column] += step
    if name == "v_down_mps":
        rows[:, COLUMNS.index("down_m")] += step * (rows[:, 0] - 5).clip(0)
    before, after = read(csv_of(rows)).stretches
    assert len(before.rows) + len(after.rows) > 570
    assert error_of(before).max() < 0.003
    assert error_of(after)[column - 1] == pytest.approx(step)


def test_a_heading_that_wraps_is_no_reset():
    rows = table()
    rows[:, COLUMNS.index("yaw_rad")] += 2 * np.pi * (rows[:, 0] > 5)
    (stretch,) = read(csv_of(rows)).stretches
    assert error_of(stretch).max() < 1e-5


def test_a_tenth_of_the_samples_may_be_lost(data):
    (whole,) = read_flight(data / "ardupilot-heli" / "raw_short.tlog", Settings()).stretches
    rows = np.column_stack([np.arange(len(whole.rows)) / 50, whole.rows])
    kept = np.random.default_rng(0).random(len(rows)) > 0.1
    stretches = read(csv_of(rows[kept])).stretches
    assert len(stretches) <= 2
    assert sum(stretch.measured.sum() for stretch in stretches) > 0.99 * kept.sum()


@pytest.mark.parametrize(
    "name", ["trex550/flight.csv", "ardupilot-heli/raw_long.tlog", "ardupilot-heli/rate_long.tlog"]
)
def test_sound_logs_are_left_whole(data, name):
    (stretch,) = read_flight(data / name, Settings()).stretches
    assert len(stretch.rows) > 67 * 50
    assert stretch.measured.all()


def test_hours_of_flight_are_refused():
    rows = table()
    rows[300:, 0] += 2 * 3600
    with pytest.raises(InputError, match="over 2 hours"):
        read(csv_of(rows))

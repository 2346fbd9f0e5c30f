import subprocess
import sys

import numpy as np
import pytest

from flightctl.maths import sqrt, tanh
from hil.compiler.jit import bare_kernel, kernel
from hil.compiler.lanes import WIDTH, load, store, zeros


def mixture(a, b):
    return (
        tanh(a) * abs(b)
        - min(a, 0.5) / (2.0 + max(b, a * a))
        + sqrt(a * a + 1) * (a < b)
        + -b * (a > 1)
    )


@kernel
def mixed(rows):
    store(rows, 2, mixture(load(rows, 0), load(rows, 1)))


def test_lanes_compute_what_python_does():
    rows = np.random.default_rng(0).normal(0, 2, (3, WIDTH)).astype(np.float32)
    mixed(rows)
    assert rows[2] == pytest.approx(list(map(mixture, *rows[:2].tolist())), abs=1e-5)


@bare_kernel
def looked_up(table, wanted, columns):
    row = table[int(load(wanted, 0))]
    for column in range(WIDTH):
        store(columns, column, row[column])


def test_each_lane_reads_its_own_row_and_never_beyond_the_table():
    table = np.arange(20 * WIDTH, dtype=np.float32).reshape(-1, WIDTH)
    inside = [19, 3.9, 0, 7, 7, 12, 1, 18, 5, 2, 11]
    wanted, columns = np.float32([[*inside, 20, -1, 1e30, np.inf, np.nan]]), table[:WIDTH].copy()
    looked_up(table, wanted, columns)
    assert np.array_equal(columns.T[: len(inside)], table[np.array(inside, int)])
    assert np.array_equal(columns.T[len(inside) :], table[[0] * 5])


def tallied(rows):
    tally = zeros(2)
    store(tally, 1, load(tally, 1) + load(rows, 0))
    return load(tally, 1)


@bare_kernel
def tallied_again_and_again(rows):
    for row in range(1, len(rows)):
        store(rows, row, tallied(rows))


def test_zeros_are_fresh_at_each_call():
    rows = np.arange(4 * WIDTH, dtype=np.float32).reshape(-1, WIDTH)
    tallied_again_and_again(rows)
    assert (rows == np.arange(WIDTH)).all()


def test_the_cache_follows_a_called_functions_file(tmp_path):
    (tmp_path / "main.py").write_text(
        "from hil.compiler.jit import kernel\nfrom law import law\n"
        "@kernel\ndef run(x): return law(x)\n"
        "print(run(1.0), sum(run.stats.cache_hits.values()))"
    )

    def run(gain):
        (tmp_path / "law.py").write_text(f"def law(x): return {gain} * x")
        return subprocess.check_output(
            [sys.executable, "-B", tmp_path / "main.py"], text=True
        ).split()

    assert [run(2), run(2), run(3)] == [["2.0", "0"], ["2.0", "1"], ["3.0", "0"]]

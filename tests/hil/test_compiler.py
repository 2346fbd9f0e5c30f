import subprocess
import sys

import numpy as np
import pytest

from flightctl.maths import sqrt, tanh
from hil.compiler.jit import kernel
from hil.compiler.lanes import WIDTH, load, store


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

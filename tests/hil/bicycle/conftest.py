import contextlib
import io
import json

import pytest

from flightctl.cli.main import main


@pytest.fixture(scope="session")
def shed(tmp_path_factory):
    return tmp_path_factory.mktemp("bicycle")


@pytest.fixture(scope="session")
def bicycle(shed):
    """The command's facts. It runs in this process, which has numba loaded already."""

    def run(*arguments, code=0):
        with contextlib.chdir(shed), contextlib.redirect_stdout(io.StringIO()) as printed:
            assert main(["bicycle", *map(str, arguments), "--json"]) == code
        return json.loads(printed.getvalue() or "null")

    return run


@pytest.fixture(scope="session")
def balanced(bicycle):
    return bicycle("balance", "--seed", 0, "--runs", 6, "-o", "balance.json")


@pytest.fixture(scope="session")
def agent_file(balanced, shed):
    return shed / "balance.json"

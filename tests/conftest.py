import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # As the commands set it, before NumPy loads.

from pathlib import Path

import pytest
from hypothesis import settings

from flightctl.control.policy import read_policy
from flightctl.logs.read import read_flight
from flightctl.model.file import read_model
from flightctl.settings import Settings
from hil.aircraft.hangar import hangar_of
from hil.aircraft.noise import LIGHT_GUSTS
from hil.aircraft.r50 import REFERENCE
from hil.bench.piloted import piloted_log
from hil.identify.model import identify

RELEASED = Path(__file__).with_name("released") / "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The public logs and samples, which lie beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{folder} is absent")
    return folder


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("r50")


@pytest.fixture(scope="session")
def log_file(folder):
    path = folder / "piloted.tlog"
    path.write_bytes(piloted_log(hangar_of(REFERENCE), LIGHT_GUSTS, 339, seed=100))
    return path


@pytest.fixture(scope="session")
def flight(log_file):
    return read_flight(log_file, Settings())


@pytest.fixture(scope="session")
def identified(flight):
    return identify([flight])


@pytest.fixture(scope="session")
def model_file():
    return RELEASED / "model.json"


@pytest.fixture(scope="session")
def policy_file():
    """The R-50's, as the first release trained it. The tests of training make their own."""
    return RELEASED / "policy.json"


@pytest.fixture(scope="session")
def model(model_file):
    return read_model(model_file)


@pytest.fixture(scope="session")
def policy(policy_file):
    return read_policy(policy_file)

"""Short flights on the bench, as `fly` would have logged them."""

import functools
import json
from pathlib import Path

from msgspec.structs import replace

from flightctl.cli.main import main
from flightctl.control.policy import read_policy
from flightctl.link.framer import scan
from flightctl.logs.recording import Entry, Recorder
from flightctl.paths.plan import Leg, Plan
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.setup import Setup
from flightctl.settings import Limits, Settings
from hil.aircraft.hangar import hangar_of
from hil.aircraft.noise import WINDY
from hil.aircraft.r50 import REFERENCE
from hil.bench.lockstep import lockstep
from hil.bench.trial import Trial
from hil.bench.world import World
from tests.flightctl.link import px4_mock

POLICY = Path(__file__).parents[2] / "released" / "1" / "policy.json"
PLAN = Plan((Leg(to=(4, 0, 1), turn_deg=20),))
SETUPS = {
    "usual": {},
    "shadow": {"shadow": True},
    "own filter": {"estimator": "own"},
    "too fast": {"settings": Settings(limits=Limits(speed_mps=1.5))},
}


@functools.cache
def flown(kind="usual"):
    setup = Setup(read_policy(POLICY), plan=PLAN, **SETUPS[kind])
    trial = Trial(World(hangar_of(REFERENCE), WINDY, 1), setup.plan)
    return setup, list(lockstep(trial, Endpoint(setup)))


def flown_on_px4():
    """Six seconds of hover."""
    policy, px4, calls = read_policy(POLICY), px4_mock.Px4(), []
    setup = Setup(replace(policy, origin=replace(policy.origin, autopilot="px4")))
    endpoint = Endpoint(setup)
    for step in range(450):
        px4.channels_us[px4_mock.SWITCH_CHANNEL] = 2000 if 120 < step < 420 else 1000
        heard = px4.step(b"".join(calls[-1].sent) if calls else b"")
        calls.append(endpoint.call(scan(heard)[0], step / 50))
    return setup, calls


def log_of(setup, calls):
    return Recorder(setup, 1.8e9).encode(Entry(n, call, 2e-4) for n, call in enumerate(calls))


def saved(folder, kind="usual", name="flight.tlog"):
    (folder / name).write_bytes(log_of(*flown(kind)))
    return folder / name


def run(capsys, *arguments):
    """A command's exit code, and its facts or its complaint."""
    code = main([*map(str, arguments), "--json"])
    printed = capsys.readouterr()
    return code, printed.err if code == 2 else json.loads(printed.out)

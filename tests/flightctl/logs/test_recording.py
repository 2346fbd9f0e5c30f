from pymavlink import mavutil

from flightctl.host.disk import create_log
from flightctl.logs.recording import Entry, Recorder
from flightctl.paths.plan import Leg, Plan
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.setup import Setup
from hil.aircraft.hangar import hangar_of
from hil.aircraft.noise import WINDY
from hil.aircraft.r50 import REFERENCE
from hil.bench.lockstep import lockstep
from hil.bench.trial import Trial
from hil.bench.world import World
from tests.recorded import read_recording


def recorded(policy, seed):
    setup = Setup(policy, plan=Plan((Leg(to=(1, 0, 1), turn_deg=20),)))
    trial = Trial(World(hangar_of(REFERENCE), WINDY, seed), setup.plan)
    calls = lockstep(trial, Endpoint(setup))
    return Recorder(setup, 1.8e9).encode(Entry(*numbered) for numbered in enumerate(calls))


def differences(log):
    header, calls = read_recording(log)
    endpoint = Endpoint(header.setup)
    assert len(calls) > 100
    return sum(endpoint.call(c.received, c.now_s, c.signals).sent != c.sent for c in calls)


def test_a_log_holds_all_that_replay_needs(policy):
    assert differences(recorded(policy, seed=1)) == 0


def test_a_seed_gives_the_same_bytes(policy):
    assert recorded(policy, seed=1) == recorded(policy, seed=1) != recorded(policy, seed=2)


def test_pymavlink_reads_it(policy, tmp_path):
    (tmp_path / "flight.tlog").write_bytes(recorded(policy, seed=1))
    reader = mavutil.mavlink_connection(str(tmp_path / "flight.tlog"))
    kinds = {message.get_type() for message in iter(reader.recv_msg, None)}
    reader.close()
    assert {"ATTITUDE", "RC_CHANNELS_OVERRIDE", "STATUSTEXT", "TUNNEL"} <= kinds
    assert not any(kind.startswith(("BAD", "UNKNOWN")) for kind in kinds)


def test_an_earlier_log_is_never_overwritten(tmp_path):
    for text in b"first", b"second", b"third":
        with create_log(tmp_path / "my-flight.tlog") as file:
            file.write(text)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "my-flight.tlog": b"first",
        "my-flight-2.tlog": b"second",
        "my-flight-3.tlog": b"third",
    }

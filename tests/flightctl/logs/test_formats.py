from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymavlink import DFReader
from pymavlink.dialects.v20 import ardupilotmega as mavlink
from pyulog import ULog

from flightctl.link.framer import scan
from flightctl.logs.formats import frames
from flightctl.logs.read import log_in, read_log
from flightctl.logs.recording import stamped
from flightctl.settings import Settings
from tests.flightctl.logs import test_dataflash, test_tlog, test_ulog
from tests.flightctl.logs.motion import csv_of, table
from tests.helpers import frames_of, heartbeat


def opened(data):
    return log_in(data, Path("log"), Settings())


def assert_alike(ours, theirs):
    """Tables by name, against lists of pymavlink's messages."""
    assert ours.keys() == theirs.keys()
    for name, fields in ours.items():
        for field, values in fields.items():
            if field != "time_s":
                expected = [getattr(message, field) for message in theirs[name]]
                if values.dtype.kind == "U":
                    assert [*map(str.strip, values)] == [str(one).strip() for one in expected]
                else:
                    np.testing.assert_allclose(values, expected, rtol=1e-12, err_msg=name + field)


@pytest.mark.parametrize("name", ["quad_dronekit_v1", "rov_v2", "plane_v1"])
def test_a_tlogs_values_are_pymavlinks(data, name):
    content, theirs = (data / "formats" / f"{name}.tlog").read_bytes()[:300_000], defaultdict(list)
    log = opened(content)
    for frame in scan(content, whole=True)[0]:
        message, sender = frame.decode(), (frame.system, frame.component)
        suffix = "" if sender == (log.system, 1) else "@{}.{}".format(*sender)
        theirs[message.get_type() + suffix].append(message)
    assert_alike(log, theirs)


@pytest.mark.parametrize("name", ["sub41.bin", "plane38_ground.bin", "copter311_nan.log"])
def test_dataflashs_values_are_pymavlinks(data, name):
    path, theirs = data / "formats" / name, defaultdict(list)
    kind = DFReader.DFReader_text if name.endswith("log") else DFReader.DFReader_binary
    with kind(str(path)) as reader:
        for message in iter(reader.recv_msg, None):
            theirs[message.get_type()].append(message)
    both = read_log(path, Settings()), theirs
    assert_alike(*({k: v for k, v in one.items() if k not in ("FMT", "FILE")} for one in both))


def test_a_ulogs_values_are_pyulogs(data):
    path = data / "formats" / "vtol_small.ulg"
    log, topics = read_log(path, Settings()), ULog(str(path)).data_list
    assert len(topics) == len(log.keys() - {"messages"}) > 50
    for topic in topics:
        ours = log[topic.name + f".{topic.multi_id}" * bool(topic.multi_id)]
        np.testing.assert_equal({field: ours[field] for field in topic.data}, topic.data)


STREAM = test_tlog.tlog(1)


@given(st.lists(st.tuples(st.integers(0, len(STREAM)), st.binary(max_size=40)), max_size=8))
def test_the_index_finds_what_the_framer_finds(edits):
    data = STREAM
    for at, junk in edits:
        data = data[:at] + b"\xfd" + junk + data[at:]
    log = opened(data)
    assert [*log.frames(np.arange(len(log.index)))] == scan(data, whole=True)[0]


def test_a_frame_across_two_chunks_or_within_another_counts_once(monkeypatch):
    monkeypatch.setattr(frames, "CHUNK", 1000)
    (inner,) = frames_of(heartbeat())
    (outer,) = frames_of(mavlink.MAVLink_tunnel_message(1, 1, 0, 21, inner.data.ljust(128, b"\1")))
    log = opened(STREAM + stamped([outer.data], 1e9) + STREAM)
    assert (log.counts["ATTITUDE"], log.counts["HEARTBEAT"], log.damage()) == (102, 4, [])


def test_another_dialects_message_is_no_damage():
    log = opened(STREAM + stamped([b"\xfd\x02\0\0\0\x01\x01\xee\xee\0abcd"], 1e9) + STREAM)
    assert log.damage() == ["Messages of another MAVLink dialect are left out: 1."]


# Each with one of its messages.
LOGS = {
    "tlog": (test_tlog.tlog(3), "ATTITUDE"),
    "bin": (test_dataflash.binary(test_dataflash.records())[:20_000], "ANG"),
    "log": (test_dataflash.text(test_dataflash.records())[:40_000], "ANG"),
    "ulg": (test_ulog.ulog()[:20_000], "vehicle_attitude"),
    "csv": (csv_of(table()).encode()[:20_000], "rows"),
}


@pytest.mark.parametrize("kind", LOGS)
def test_a_cut_at_any_byte_keeps_every_whole_record_and_is_reported(kind):
    data, name = LOGS[kind]
    whole, totals, reported = opened(data)[name]["time_s"], [], []
    for size in range(10_000, 10_330):
        log = opened(data[:size])
        assert np.array_equal(log[name]["time_s"], whole[: log.counts[name]])
        totals.append(sum(log.counts.values()))
        reported.append("cut off" in "".join(log.damage()))
    gained = np.diff(totals)
    assert set(gained) == {0, 1}
    # A record counts at the very byte that completes it, and only then is nothing left over.
    assert not np.array(reported[1:])[gained == 1].any()
    unreported = np.count_nonzero(~np.array(reported[1:])[gained == 0])
    assert kind == "csv" or unreported <= (kind == "ulg")  # Its sync marks are not counted.


@pytest.mark.parametrize("kind", LOGS)
def test_a_zeroed_block_loses_only_itself_and_is_reported(kind):
    data, name = LOGS[kind]
    whole = opened(data)[name]
    for start in range(10_000, 10_100, 7):
        log = opened(data[:start] + bytes(512) + data[start + 512 :])
        before, through = (sum(opened(data[:end]).counts.values()) for end in (start, start + 512))
        assert sum(opened(data).counts.values()) - sum(log.counts.values()) <= through - before + 2
        assert "bytes are damaged in one place" in log.damage()[0]
        rows = np.isin(whole["time_s"], log[name]["time_s"])
        np.testing.assert_equal(log[name], {field: one[rows] for field, one in whole.items()})


def test_a_ulogs_malformed_metadata_is_a_warning():
    log = opened(test_ulog.ulog().replace(b"\x10int32_t MAV_TYPE", b"\x10int32_tXMAV_TYPE"))
    assert log.counts["vehicle_attitude"] == 600
    assert log.damage()

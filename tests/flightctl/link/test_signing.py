import hashlib
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.errors import InputError
from flightctl.link.framer import scan
from flightctl.link.line import Line
from flightctl.link.signing import LinkId, Signer, read_key
from hil.bench.clocks import pseudo_terminal
from tests.helpers import frames_of, heartbeat

KEY, PHRASE = bytes(range(32)), "a passphrase of thirty-two bytes"
HASHED = hashlib.sha256(PHRASE.encode()).digest()


def autopilot(ahead_s=0, key=KEY):
    mav = mavlink.MAVLink(None, 1, 1)
    mav.signing.secret_key, mav.signing.sign_outgoing = key, True
    mav.signing.timestamp = int((time.time() + ahead_s - 1_420_070_400) * 1e5)
    return mav


def beat(sender):
    return scan(heartbeat().pack(sender))[0][0]


def test_wrong_unsigned_old_and_repeated_frames_are_refused():
    signer, good = Signer(KEY, LinkId.LOOP), beat(autopilot())
    bad = beat(autopilot(key=HASHED)), *frames_of(heartbeat()), beat(autopilot(-600))
    assert list(filter(signer.accepts, (*bad, good, good))) == [good]


@given(st.integers(-13, -1), st.integers(1, 255))
def test_a_damaged_signature_blocks_nothing(at, flip):
    sender, signer = autopilot(), Signer(KEY, LinkId.LOOP)
    damaged = bytearray((frame := beat(sender)).data)
    damaged[at] ^= flip
    assert not signer.accepts(replace(frame, data=bytes(damaged)))
    assert signer.accepts(beat(sender))


def test_a_computer_with_no_clock_takes_the_time_of_the_autopilot():
    far, signer = autopilot(ahead_s=10**8), Signer(KEY, LinkId.LOOP)
    assert signer.accepts(beat(far))
    ours = b"".join(frame.data for frame in frames_of(heartbeat(), heartbeat(), system=255))
    assert [one.get_signed() for one in far.parse_buffer(signer.sign(ours))] == [True, True]


def test_a_key_on_the_line_goes_no_further():
    frames = frames_of(mavlink.MAVLink_setup_signing_message(1, 1, KEY, 1), heartbeat())
    with pseudo_terminal() as (far, name), Line(name, 1, None) as line:
        far.write(b"".join(frame.data for frame in frames))
        assert line.read(20.0) == frames[1:]


@pytest.mark.parametrize(
    ("data", "key"),
    [
        (KEY, KEY),
        (KEY.hex().upper().encode() + b"\n", KEY),
        (PHRASE.encode(), HASHED),
        (f"{PHRASE}\r\n".encode("utf-8-sig"), HASHED),
        (f"{PHRASE}\r\n".encode("utf-16"), HASHED),
    ],
)
def test_key_files(data, key, tmp_path):
    (tmp_path / "key").write_bytes(data)
    assert read_key(tmp_path / "key") == key


@pytest.mark.parametrize("data", [b"\n", KEY[:31], b"two\nlines"])
def test_what_is_no_key(data, tmp_path):
    (tmp_path / "key").write_bytes(data)
    with pytest.raises(InputError, match="not a signing key"):
        read_key(tmp_path / "key")

from hypothesis import given
from hypothesis import strategies as st
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.framer import Framer, scan
from tests.helpers import frames_of, heartbeat, sample

GOOD = [frame.data for frame in frames_of(heartbeat(), *sample(20, range(12), [1500] * 7))] * 3
noise = st.lists(
    st.sampled_from([b"\xfd", b"\xfe", b"\xff", b"\0", b"\x1e", GOOD[1][:12]]), max_size=4
)


@given(st.lists(noise, min_size=len(GOOD), max_size=len(GOOD)), st.integers(1, 200))
def test_noise_and_chunking_cost_no_intact_frame(noises, chunk):
    stream = b"".join(b"".join(junk) + frame for junk, frame in zip(noises, GOOD, strict=True))
    stream += bytes(300)
    framer = Framer()
    found = [f for at in range(0, len(stream), chunk) for f in framer.feed(stream[at : at + chunk])]
    assert [frame.data for frame in found] == GOOD


@given(st.integers(0, len(GOOD[1]) - 1), st.integers(1, 255))
def test_a_damaged_frame_never_passes(at, flip):
    damaged = bytearray(GOOD[1])
    damaged[at] ^= flip
    assert scan(bytes(damaged), whole=True)[0] == []


@given(st.binary(max_size=2000))
def test_less_than_a_frame_is_held_back(junk):
    assert len(junk) - scan(junk)[1] < 280


def test_version_one_and_signed_frames():
    sender = mavlink.MAVLink(None, 7, 1)
    old = heartbeat(mode=5).pack(sender, force_mavlink1=True)
    sender.signing.secret_key, sender.signing.sign_outgoing = bytes(32), True
    frames, used = scan(stream := old + heartbeat(mode=6).pack(sender))
    assert [(frame.system, frame.decode().custom_mode) for frame in frames] == [(7, 5), (7, 6)]
    assert used == len(stream)


def test_a_real_line_agrees_with_pymavlink(data):
    stream = (data / "ardupilot-heli" / "link_20s.raw").read_bytes()
    parser = mavlink.MAVLink(None)
    parser.robust_parsing = True
    theirs = [bytes(m.get_msgbuf()) for m in parser.parse_buffer(stream) if m.get_msgId() >= 0]
    assert len(theirs) > 5000
    assert [frame.data for frame in scan(stream)[0]] == theirs

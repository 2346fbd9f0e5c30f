import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.framer import Framer, Packer, scan, sealed
from flightctl.link.signing import LinkId, Signer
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


@pytest.mark.parametrize("length", [b"\x1c", b"\xff"])
def test_a_false_start_holds_nothing_back(length):
    false_start = b"\xfd" + length + GOOD[1][2:10]
    assert [frame.data for frame in Framer().feed(false_start + GOOD[0])] == GOOD[:1]


def test_a_frame_inside_another_is_not_taken_for_one():
    payload = GOOD[1].ljust(251, b"\1")
    (outer,) = frames_of(mavlink.MAVLink_file_transfer_protocol_message(0, 1, 1, payload))
    framer = Framer()
    assert [found for byte in outer.data for found in framer.feed(bytes([byte]))] == [outer]


def test_a_signature_cut_short_does_not_cost_the_next_frame():
    signed = Signer(bytes(32), LinkId.LOOP).sign(GOOD[0])
    assert scan(signed[:-5] + GOOD[1])[0][-1].data == GOOD[1]


def test_every_message_is_packed_and_decoded_as_pymavlink_does():
    packer, theirs = Packer(7, 9), mavlink.MAVLink(None, 7, 9)
    for number, kind in enumerate(mavlink.mavlink_map.values()):
        size, theirs.seq = kind.unpacker.size, number % 256
        payload = bytes(1 + at % 60 for at in range(size - number % 2))
        header = bytes([len(payload), 0, 0, theirs.seq, 7, 9]) + kind.id.to_bytes(3, "little")
        message = theirs.decode(bytearray(data := sealed(kind.id, header + payload)))
        assert packer.pack(message) == message.pack(theirs)
        assert scan(data)[0][0].decode().to_dict() == message.to_dict()

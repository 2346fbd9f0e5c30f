import pytest
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.ardupilot_peer import ArduPilotPeer
from flightctl.link.framer import Packer, scan
from flightctl.settings import Settings


@pytest.mark.parametrize(
    ("signals", "lost"),
    [
        ((0, 0), False),
        ((255, 0), False),
        ((200, 0), True),
        ((200, 0, 9), False),
        ((200, 0, 255), False),
    ],
)
def test_a_radio_is_lost_while_a_signal_that_was_there_reads_zero(signals, lost):
    peer = ArduPilotPeer(Settings(), {})
    for signal in signals:
        channels = mavlink.MAVLink_rc_channels_message(0, 8, *[1500] * 18, signal)
        peer.update(scan(Packer(1, 1).pack(channels))[0], 0.0)
    assert peer.radio.lost == lost

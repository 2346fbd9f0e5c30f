import subprocess
import sys

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.framer import Packer, scan

COMMAND = [sys.executable, "-m", "flightctl"]


def flightctl(*arguments, **options):
    """The command, as a user runs it."""
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=240, **options)


def frames_of(*messages, system=1, component=1):
    return scan(b"".join(map(Packer(system, component).pack, messages)))[0]


def heartbeat(mode=1, armed=True, landed=False):
    status = mavlink.MAV_STATE_STANDBY if landed else mavlink.MAV_STATE_ACTIVE
    return mavlink.MAVLink_heartbeat_message(4, 3, 128 * armed + 1, mode, status, 3)


def sample(time_ms, row, channels_us):
    """The three messages that carry one state and the pilot's first seven channels."""
    time_ms %= 2**32
    return [
        mavlink.MAVLink_attitude_message(time_ms, *row[3:6], *row[9:12]),
        mavlink.MAVLink_rc_channels_message(time_ms, 8, *channels_us, *[0] * 11, 255),
        mavlink.MAVLink_local_position_ned_message(time_ms, *row[:3], *row[6:9]),
    ]


def steered(controller, state, *nudge):
    """A whole step of a policy, with no flight core around it."""
    sticks = controller.command(state, *nudge)
    controller.advance(state)
    return sticks

"""The terminal and the ground station."""

import fcntl
import json
import os
import signal
import socket
import termios
from pathlib import Path

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.framer import scan
from flightctl.link.messages import OUR_COMPONENT, command
from flightctl.link.ports import open_port
from flightctl.runtime.operator import CHOOSE, choice
from flightctl.runtime.setup import MENU
from flightctl.safety.events import Event
from hil.bench.clocks import pseudo_terminal
from tests.flightctl.host.far import Far, Runtime, replayed
from tests.helpers import frames_of, heartbeat
from tests.sitl.vehicle import free_udp_port

ACTIONS = Path(__file__).parents[3] / "deploy" / "qgroundcontrol-actions.json"


def test_a_terminal_shows_the_checklist_takes_keys_and_is_restored(policy_file, tmp_path):
    log, shown = tmp_path / "flight.tlog", bytearray()

    def sees(text):
        shown.extend(keyboard.read(0.0))
        return text.encode() in shown

    with pseudo_terminal() as (port, name), pseudo_terminal() as (keyboard, terminal_name):
        terminal = os.open(terminal_name, os.O_RDWR | os.O_NOCTTY)
        modes = termios.tcgetattr(terminal)
        modes[3] |= termios.ISIG | termios.ICANON | termios.ECHO
        termios.tcsetattr(terminal, termios.TCSANOW, modes)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        streams["preexec_fn"] = lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        streams["env"] = os.environ | {"TERM": "xterm", "COLUMNS": "100", "LINES": "40"}
        with open(terminal), Runtime(name, policy_file, log, **streams) as runtime:
            far = Far(port)
            far.until(lambda: sees("READY") and sees("RC7_OPTION is 46"))
            runtime.send_signal(signal.SIGTSTP)
            keyboard.write(b"1")
            far.until(lambda: sees(Event.MANEUVER_CHOSEN.text))
            keyboard.write(b"\3")
            far.until(lambda: sees("\x1b[?25h") and runtime.poll() is not None)  # The cursor.
            assert termios.tcgetattr(terminal)[3] == modes[3]
    assert runtime.returncode == 0
    assert any(Event.MANEUVER_CHOSEN in call.events for call in replayed(log))


def test_a_ground_station_hears_all_and_reaches_only_the_core(policy_file, tmp_path):
    log, number, heard = tmp_path / "flight.tlog", free_udp_port(), []
    disarm = command(1, mavlink.MAV_CMD_COMPONENT_ARM_DISARM)
    forged = frames_of(heartbeat(mode=9), choice(1, 2))
    requests = frames_of(heartbeat(), disarm, choice(1, 1), system=250, component=190)

    def hears(message_id, component):
        heard.extend(scan(station.read(0.0))[0])
        return any((one.message_id, one.component) == (message_id, component) for one in heard)

    with (
        open_port(f"udp:{number}") as station,
        pseudo_terminal() as (port, name),
        Runtime(name, policy_file, log, "--forward", number) as runtime,
    ):
        far = Far(port)
        far.until(lambda: hears(mavlink.MAVLINK_MSG_ID_ATTITUDE, 1) and hears(0, OUR_COMPONENT))
        with socket.socket(type=socket.SOCK_DGRAM) as stranger:
            stranger.sendto(frames_of(choice(1, 3), system=9)[0].data, station.peer)
        station.write(b"".join(frame.data for frame in forged + requests))
        far.until(lambda: hears(mavlink.MAVLINK_MSG_ID_COMMAND_ACK, OUR_COMPONENT))
        runtime.end(far, runtime.pid)
    received = [frame for call in replayed(log) for frame in call.received]
    assert [frame for frame in received if frame.system != 1] == requests[1:]
    assert not set(forged) & set(received)
    assert {one.get_srcComponent() for one in far.heard} == {OUR_COMPONENT}


def test_the_shipped_buttons_match_the_menu():
    actions = json.loads(ACTIONS.read_text())["actions"]
    assert [(one["mavCmd"], one["compId"], one["param1"], one["label"]) for one in actions] == [
        (CHOOSE, OUR_COMPONENT, number, f"flightctl: {name}") for number, name in enumerate(MENU)
    ]

"""ArduPilot's simulated helicopter, with a pilot's radio, weather and the simulator's truth."""

import contextlib
import math
import os
import socket
import struct
import subprocess

import numpy as np
import psutil
import pytest
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link import messages
from flightctl.link.ardupilot import Mode
from flightctl.link.framer import Framer, Packer

BINARY = os.environ.get("FLIGHTCTL_SITL")
needs_sitl = pytest.mark.skipif(not BINARY, reason="FLIGHTCTL_SITL does not name arducopter-heli")
LOOPBACK = "127.0.0.1"
HOME = -35.363261, 149.165230, 584.0
NORTH_M_PER_DEG = 111_318.845
EAST_M_PER_DEG = NORTH_M_PER_DEG * math.cos(math.radians(HOME[0]))
PARAMETERS = {"RC7_OPTION": 46, "RC_OVERRIDE_TIME": 0.3, "FLTMODE_CH": 0, "LOG_BACKEND_TYPE": 0}
CALM = {"SIM_WIND_T": 1, "SIM_WIND_TC": 0.3, "SIM_SPEEDUP": 20}


def free_udp_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def helicopter(folder, parameter_file, model="heli", options=(), **parameters):
    """Booted, on the ground. It connects to us, and sends a second link to `runtime_port`."""
    lines = (f"{name} {value}\n" for name, value in {**PARAMETERS, **CALM, **parameters}.items())
    (folder / "extra.parm").write_text("".join(lines))
    radio_port, runtime_port = free_udp_port(), free_udp_port()
    with (
        socket.create_server((LOOPBACK, 0)) as server,
        socket.socket(type=socket.SOCK_DGRAM) as radio,
    ):
        server.settimeout(20)
        command = [
            *(BINARY, "--model", model, "--wipe", "--rc-in-port", str(radio_port)),
            *("--home", ",".join(map(str, (*HOME, 0)))),
            *("--defaults", f"{parameter_file},{folder / 'extra.parm'}"),
            f"--serial0=tcpclient:{LOOPBACK}:{server.getsockname()[1]}",
            f"--serial1=udpclient:{LOOPBACK}:{runtime_port}",
            *(f"--serial{number}=none" for number in (2, 5, 6, 7, 8)),
            *options,
        ]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet) as process:
            try:
                with server.accept()[0] as link:
                    vehicle = Vehicle(link, radio, radio_port, f"udp:{LOOPBACK}:{runtime_port}")
                    vehicle.boot()
                    assert_on_loopback(process.pid)
                    yield vehicle
            finally:
                process.kill()


def assert_on_loopback(pid):
    """A stock build takes radio input on every address."""
    hosts = {one.laddr.ip for one in psutil.Process(pid).net_connections()}
    assert hosts == {LOOPBACK}, "this SITL listens beyond loopback"


class Vehicle:
    def __init__(self, link, radio, radio_port, runtime_port):
        link.settimeout(20)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.link, self._radio, self._radio_port = link, radio, radio_port
        self._framer, self._packer = Framer(), Packer(254, 190)
        self._weather, self._weather_due_s = None, 0.0
        self.runtime_port = runtime_port
        self.radio_us = [1500, 1500, 1000, 1500, 1000, 1000, 1000, 1000]
        self.latest = {}
        self.texts = []
        self.truths = []  # The time and the true position, at every step.
        self.time_s = 0.0

    @property
    def truth_ned_m(self):
        truth = self.latest["SIM_STATE"]
        north = (truth.lat_int * 1e-7 - HOME[0]) * NORTH_M_PER_DEG
        east = (truth.lon_int * 1e-7 - HOME[1]) * EAST_M_PER_DEG
        return np.array([north, east, HOME[2] - truth.alt])

    @property
    def mode(self):
        return self.latest["HEARTBEAT"].custom_mode

    def send(self, message):
        self.link.sendall(self._packer.pack(message))

    def command(self, number, *values):
        self.send(messages.command(1, number, *values))

    def transmit(self, radio_us):
        self._radio.sendto(struct.pack("<8H", *radio_us), (LOOPBACK, self._radio_port))

    def set(self, name, value):
        self.send(mavlink.MAVLink_param_set_message(1, 1, name.encode(), value, 9))

    def ticks(self, seconds):
        """Yields at each new truth, for this much simulated time."""
        end_s = self.time_s + seconds
        while self.time_s < end_s:
            data = self.link.recv(65536)
            assert data, "SITL has gone"
            self.transmit(self.radio_us)
            for frame in self._framer.feed(data):
                if frame.system != 1:
                    continue
                message = frame.decode()
                self.latest[message.get_type()] = message
                if message.get_type() == "ATTITUDE":
                    self.time_s = message.time_boot_ms / 1000
                elif message.get_type() == "STATUSTEXT":
                    self.texts.append(message.text)
                elif message.get_type() == "SIM_STATE":
                    self.truths.append((self.time_s, *self.truth_ned_m))
                    self._blow()
                    yield self.time_s

    def wait(self, seconds):
        for _ in self.ticks(seconds):
            pass

    def until(self, condition, seconds, action=lambda: None):
        for _ in range(seconds):
            if condition():
                return
            action()
            self.wait(1)
        raise AssertionError(f"SITL did not get there: {self.texts[-5:]}")

    def boot(self):
        while not any(frame.message_id == 0 for frame in self._framer.feed(self.link.recv(4096))):
            pass
        for name in "ATTITUDE", "SIM_STATE", "RC_CHANNELS", "LOCAL_POSITION_NED":
            self.send(messages.request_stream(1, getattr(mavlink, f"MAVLINK_MSG_ID_{name}"), 50))
        self.until(lambda: any("is using GPS" in text for text in self.texts), 120)

    def change_mode(self, mode):
        ask = mavlink.MAV_CMD_DO_SET_MODE, 1, mode
        self.until(lambda: self.mode == mode, 20, lambda: self.command(*ask))

    def take_off(self, height_m=15):
        """To a hover in LOITER, and then on in real time."""
        self.change_mode(Mode.GUIDED)
        arm = mavlink.MAV_CMD_COMPONENT_ARM_DISARM
        self.until(
            lambda: self.latest["HEARTBEAT"].base_mode & 128, 60, lambda: self.command(arm, 1)
        )
        self.radio_us[7] = 2000
        self.wait(14)
        self.command(mavlink.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, 0, 0, 0, height_m)
        self.until(lambda: -self.truth_ned_m[2] > height_m - 0.3, 60)
        self.radio_us[2] = 1500
        self.wait(1)
        self.change_mode(Mode.LOITER)
        self.set("SIM_SPEEDUP", 1)

    def weather(self, wind_mps, gusts_mps, seed):
        """Horizontal Gauss-Markov gusts of 2 s, set every 0.2 s, over SITL's own turbulence."""
        random, keep = np.random.default_rng(seed), math.exp(-0.2 / 2.0)
        bearing = random.uniform(0, math.tau)

        def winds():
            gust = np.zeros(2)
            while True:
                gust = keep * gust + gusts_mps * math.sqrt(1 - keep**2) * random.standard_normal(2)
                yield gust + wind_mps * np.array([math.cos(bearing), math.sin(bearing)])

        self._weather, self._weather_due_s = winds(), self.time_s
        self.set("SIM_WIND_TURB", 1 if wind_mps else 0)

    def _blow(self):
        if self._weather and self.time_s >= self._weather_due_s:
            self._weather_due_s += 0.2
            north, east = next(self._weather)
            self.set("SIM_WIND_SPD", math.hypot(north, east))
            self.set("SIM_WIND_DIR", math.degrees(math.atan2(east, north)) % 360)

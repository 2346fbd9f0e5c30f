"""The flights that are measured on ArduPilot's simulated helicopter."""

import contextlib
import subprocess

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.ardupilot import Mode
from flightctl.maths import rotation_of
from flightctl.paths.maneuver import Maneuver, choose
from flightctl.paths.timing import STEADY_S
from flightctl.runtime.endpoint import Endpoint
from flightctl.safety.events import Event
from flightctl.state import RATE_HZ, STEP_S, attitude_of
from tests.helpers import COMMAND
from tests.recorded import read_recording


@contextlib.contextmanager
def runtime(vehicle, folder, policy, *options):
    """The real `fly`, on the vehicle's second link."""
    command = [*COMMAND, "fly", vehicle.runtime_port, f"--policy={policy}"]
    with (folder / "fly.txt").open("w") as out:
        command += [f"--log={folder / 'flight.tlog'}", *options]
        with subprocess.Popen(command, stdout=out, stderr=out) as process:
            try:
                yield process
            except AssertionError as error:
                raise AssertionError(f"{error}\n{(folder / 'fly.txt').read_text()}") from None
            finally:
                process.terminate()


def flip_switch(vehicle):
    """Returns the true position at which the autopilot first reports the switch as high."""
    vehicle.until(lambda: Event.READY.text in vehicle.texts, 60)
    vehicle.texts.clear()
    vehicle.radio_us[6] = 2000
    seen_m = [
        vehicle.truth_ned_m
        for _ in vehicle.ticks(0.5)
        if vehicle.latest["RC_CHANNELS"].chan7_raw > 1800
    ]
    return seen_m[0]


def limber_up(vehicle):
    """The pilot dashes about and turns in LOITER, which shows an estimator its sensors' errors."""
    vehicle.wait(5)
    for channel, pulse_us in (0, 1750), (0, 1250), (3, 1700), (1, 1250), (1, 1750), (3, 1300):
        vehicle.radio_us[channel] = pulse_us
        vehicle.wait(2)
        vehicle.radio_us[channel] = 1500
    vehicle.wait(15)  # For LOITER to stop, and to lean into the wind.


def hover_error_m(vehicle, engage, seconds=60):
    """RMS distance from the point of engagement, after 10 s to settle."""
    limber_up(vehicle)
    start_m = flip_switch(vehicle) if engage else vehicle.truth_ned_m
    vehicle.wait(10)
    squares = [np.sum((vehicle.truth_ned_m - start_m) ** 2) for _ in vehicle.ticks(seconds)]
    assert vehicle.mode == (Mode.ACRO if engage else Mode.LOITER), vehicle.texts[-6:]
    return float(np.sqrt(np.mean(squares)))


class Circle:
    """The nose-in circle as it is wanted at each step, from a heading."""

    def __init__(self, speed_mps, yaw_rad):
        rows = np.array(Maneuver(choose("nose-in-circle", speed_mps=speed_mps).plan).rows)
        turn = np.transpose(rotation_of(attitude_of(0.0, 0.0, yaw_rad)))
        self.position, self.velocity, self.acceleration = (
            rows[:, i : i + 3] @ turn for i in (0, 3, 6)
        )
        self.heading, self.turn = yaw_rad + np.arctan2(rows[:, 10], rows[:, 9]), rows[:, 11]
        self.duration_s = len(rows) * STEP_S

    def error_m(self, vehicle, start_s, start_m):
        """RMS distance from the wanted position, by the clock, while it goes round."""
        truths, steps = np.array(vehicle.truths), np.flatnonzero(self.turn)
        flown = [np.interp(start_s + steps * STEP_S, truths[:, 0], axis) for axis in truths.T[1:]]
        away = np.transpose(flown) - start_m - self.position[steps]
        return float(np.sqrt((away**2).sum(axis=1).mean()))


def our_circle_error_m(vehicle, folder, policy, speed_mps, *options):
    options = "--maneuver=nose-in-circle", f"--speed={speed_mps}", *options
    with runtime(vehicle, folder, policy, *options):
        limber_up(vehicle)
        start_m = flip_switch(vehicle)
        vehicle.wait(Circle(speed_mps, 0.0).duration_s + 4)
        assert vehicle.mode == Mode.ACRO, vehicle.texts[-6:]
    start_s, yaw_rad = figure_start(folder / "flight.tlog")
    return Circle(speed_mps, yaw_rad).error_m(vehicle, start_s + STEP_S - STEADY_S, start_m)


def figure_start(log):
    """When the runtime began, by the autopilot's clock, and the heading that it began from.

    Any later wait of its setpoint counts as error.
    """
    header, calls = read_recording(log.read_bytes())
    endpoint = Endpoint(header.setup)
    for call in calls:
        again = endpoint.call(call.received, call.now_s, call.signals)
        for frame in call.received:
            if frame.message_id == mavlink.MAVLINK_MSG_ID_RAW_IMU:
                time_s = frame.decode().time_usec / 1e6
            elif frame.message_id == mavlink.MAVLINK_MSG_ID_LOCAL_POSITION_NED:
                time_s = frame.decode().time_boot_ms / 1000
        if Event.FIGURE_STARTED in again.events:
            return time_s, again.trace[-1][0]
    raise AssertionError("no figure was begun")


def guided_circle_error_m(vehicle, speed_mps):
    """ArduPilot's own controller, on position, velocity, acceleration and heading targets."""
    limber_up(vehicle)
    vehicle.change_mode(Mode.GUIDED)
    vehicle.wait(10)
    circle = Circle(speed_mps, vehicle.latest["ATTITUDE"].yaw)
    start_s, start_m = vehicle.time_s, vehicle.truth_ned_m
    here = vehicle.latest["LOCAL_POSITION_NED"]
    for time_s in vehicle.ticks(circle.duration_s - 0.2):
        k = round((time_s - start_s) * RATE_HZ)
        motion = (
            *circle.position[k] + (here.x, here.y, here.z),
            *circle.velocity[k],
            *circle.acceleration[k],
        )
        targets = *motion, circle.heading[k], circle.turn[k]
        frame = mavlink.MAV_FRAME_LOCAL_NED
        vehicle.send(
            mavlink.MAVLink_set_position_target_local_ned_message(0, 1, 1, frame, 0, *targets)
        )
    return circle.error_m(vehicle, start_s, start_m)

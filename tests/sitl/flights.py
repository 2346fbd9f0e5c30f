"""The flights that are measured on ArduPilot's simulated helicopter."""

import contextlib
import subprocess
import sys

import numpy as np

from flightctl.link.ardupilot import Mode


@contextlib.contextmanager
def runtime(vehicle, folder, policy, *options):
    """The real `fly`, on the vehicle's second link."""
    command = [sys.executable, "-m", "flightctl", "fly", vehicle.runtime_port, f"--policy={policy}"]
    with (folder / "fly.txt").open("w") as out:
        command += [f"--log={folder / 'flight.tlog'}", *options]
        with subprocess.Popen(command, stdout=out, stderr=out) as process:
            try:
                yield process
            finally:
                process.terminate()


def flip_switch(vehicle):
    """Returns the true position at which the autopilot first reports the switch as high."""
    vehicle.radio_us[6] = 2000
    seen_m = [
        vehicle.truth_ned_m
        for _ in vehicle.ticks(0.5)
        if vehicle.latest["RC_CHANNELS"].chan7_raw > 1800
    ]
    return seen_m[0]


def hover_error_m(vehicle, engage, seconds=60):
    """RMS distance from the point of engagement, after 10 s to settle."""
    vehicle.wait(20)  # For LOITER to lean into the wind.
    start_m = flip_switch(vehicle) if engage else vehicle.truth_ned_m
    vehicle.wait(10)
    squares = [np.sum((vehicle.truth_ned_m - start_m) ** 2) for _ in vehicle.ticks(seconds)]
    assert vehicle.mode == (Mode.ACRO if engage else Mode.LOITER)
    return float(np.sqrt(np.mean(squares)))

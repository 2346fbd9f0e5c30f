"""The figures of docs/navigation.md: `python -m tests.flightctl.navigation.measure DATA`."""

import sys
import time
from pathlib import Path

import numpy as np

from flightctl.control.policy import read_policy
from flightctl.link.framer import scan
from flightctl.navigation.decoder import MESSAGES
from flightctl.navigation.navigator import Navigator
from flightctl.navigation.offline import estimate_log
from flightctl.settings import Settings
from tests.flightctl.navigation.flights import FIGURES, fly, logged_errors, rms

RUNS = 50
LOGS = "ardupilot-heli/rate_short.tlog", "navigation/quad106.tlog", "navigation/quad122a.tlog"


def figures():
    policy = read_policy(Path(__file__).parents[2] / "released" / "1" / "policy.json")
    for name in FIGURES:
        flights = [fly(policy, name, seed) for seed in range(RUNS)]
        normalised = np.vstack([one.normalised for one in flights])
        flown_m = [one.score.error_m for one in flights]
        print(name, rms(np.vstack([one.errors for one in flights])))
        print(f"  flown {np.mean(flown_m):.3f} m, at worst {max(flown_m):.3f} m;", end=" ")
        print(sum(one.score.completed for one in flights), "completed")
        print("  normalised squares", np.mean(normalised**2, axis=0))
        print(f"  within three sigmas {np.mean(abs(normalised) < 3):.2%}")
        print(f"  delay off by {np.std([one.delay_error_s for one in flights]):.4f} s")


def logs(data):
    for name in LOGS:
        for smooth in False, True:
            errors = logged_errors(data / name, estimate_log(data / name, Settings(), smooth))
            level_m = np.sqrt(np.mean(errors[:, :2] ** 2) * 2)
            truth = f"{rms(errors)}, level {level_m:.3f} m"
            print(name, "smoothed" * smooth, truth if name == LOGS[0] else rms(errors)[2:])


def speed(data):
    navigator, steps_us, last = Navigator(Settings().navigation), [], None
    for frame in scan((data / LOGS[1]).read_bytes(), MESSAGES, whole=True)[0]:
        if navigator.take(frame):
            now = time.thread_time_ns()
            steps_us.append((now - (last or now)) / 1000)
            last = now
    print(
        f"a step: {np.mean(steps_us):.0f} µs; 50, 95, 99%:", np.percentile(steps_us, [50, 95, 99])
    )


if __name__ == "__main__":
    np.set_printoptions(precision=3, suppress=True)
    speed(Path(sys.argv[1]))
    logs(Path(sys.argv[1]))
    figures()

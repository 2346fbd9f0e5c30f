"""flightctl beside ArduPilot's own controller: python -m tests.sitl.compare POLICY PARAMETERS."""

import argparse
import itertools
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from tests.sitl.flights import guided_circle_error_m, hover_error_m, our_circle_error_m, runtime
from tests.sitl.vehicle import helicopter

# The wind, the gusts, and the circle's speed or None for a hover.
CASES = {
    "gusty hover": (5.0, 1.5, None),
    "slow circle": (0.0, 0.0, 2.6),
    "windy circle": (5.0, 0.0, 2.6),
    "fast circle": (0.0, 0.0, 5.0),
}
PILOTS = "ardupilot", "autopilot", "own"  # Its controller, and ours on either estimate.


def error_m(case, seed, parameters, policy, pilot):
    wind_mps, gusts_mps, speed_mps = CASES[case]
    with (
        tempfile.TemporaryDirectory() as name,
        helicopter(folder := Path(name), parameters) as vehicle,
    ):
        vehicle.take_off()
        vehicle.weather(wind_mps, gusts_mps, seed)
        vehicle.wait(seed)  # SITL's own noise is the same sequence in every run.
        if pilot == "ardupilot":
            if speed_mps:
                return guided_circle_error_m(vehicle, speed_mps)
            return hover_error_m(vehicle, engage=False)
        if speed_mps:
            return our_circle_error_m(vehicle, folder, policy, speed_mps, f"--estimator={pilot}")
        with runtime(vehicle, folder, policy, f"--estimator={pilot}"):
            return hover_error_m(vehicle, engage=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policy", type=Path)
    parser.add_argument("parameters", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--at-once", type=int, default=5)
    parser.add_argument("--pilots", nargs="+", choices=PILOTS, default=PILOTS)
    given = parser.parse_args()
    files = given.parameters.resolve(), given.policy.resolve()
    with ProcessPoolExecutor(given.at_once) as pool:
        flights = {
            (case, pilot): [
                pool.submit(error_m, case, seed, *files, pilot) for seed in range(given.seeds)
            ]
            for case, pilot in itertools.product(given.cases, given.pilots)
        }
        for (case, pilot), runs in flights.items():
            errors_m = [one.result() for one in runs if not one.exception()]
            print(f"{case}, {pilot}: {np.mean(errors_m):.3f} m", np.round(errors_m, 3), flush=True)
            for one in runs:
                if error := one.exception():
                    print("  NOT FLOWN:", str(error)[-400:], flush=True)


if __name__ == "__main__":
    main()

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


def error_m(case, seed, parameters, policy=None):
    """Without a policy, ArduPilot flies."""
    wind_mps, gusts_mps, speed_mps = CASES[case]
    with (
        tempfile.TemporaryDirectory() as name,
        helicopter(folder := Path(name), parameters) as vehicle,
    ):
        vehicle.take_off()
        vehicle.weather(wind_mps, gusts_mps, seed)
        vehicle.wait(seed)  # SITL's own noise is the same sequence in every run.
        if speed_mps and policy:
            return our_circle_error_m(vehicle, folder, policy, speed_mps)
        if speed_mps:
            return guided_circle_error_m(vehicle, speed_mps)
        if not policy:
            return hover_error_m(vehicle, engage=False)
        with runtime(vehicle, folder, policy):
            return hover_error_m(vehicle, engage=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policy", type=Path)
    parser.add_argument("parameters", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--at-once", type=int, default=5)
    given = parser.parse_args()
    with ProcessPoolExecutor(given.at_once) as pool:
        flights = {
            (case, policy): [
                pool.submit(error_m, case, seed, given.parameters.resolve(), policy)
                for seed in range(given.seeds)
            ]
            for case, policy in itertools.product(given.cases, (given.policy, None))
        }
        for case in given.cases:
            ours, theirs = (
                [one.result() for one in flights[case, p]] for p in (given.policy, None)
            )
            print(f"{case}: {np.mean(ours):.3f} m against {np.mean(theirs):.3f} m,", end=" ")
            print(
                f"1/{np.mean(theirs) / np.mean(ours):.1f}",
                np.round(ours, 3),
                np.round(theirs, 2),
                flush=True,
            )


if __name__ == "__main__":
    main()

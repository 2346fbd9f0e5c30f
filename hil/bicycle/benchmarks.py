"""Both models against what their authors published."""

import csv
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from flightctl.errors import InputError
from flightctl.files import read_bytes
from hil.bicycle.randlov import Bike, step
from hil.bicycle.report import Report
from hil.bicycle.whipple import accelerations

WEAVE_MPS, CAPSIZE_MPS = 4.292382536341, 6.024262015388
SPEED_TOLERANCE_MPS, STEP_TOLERANCE = 1e-9, 1e-10
THEIR_INPUTS = "torque", "displacement"
THEIR_STATE = (
    *("theta", "theta_dot", "omega", "omega_dot", "omega_ddot"),
    *("x_front", "y_front", "x_back", "y_back", "psi"),
)


def checked(trajectory: Path | None) -> Report:
    weave, capsize = (
        brentq(lambda speed_mps: eigenvalues(speed_mps).real.max(), 5, unstable_mps, xtol=1e-14)
        for unstable_mps in (2, 10)
    )
    off_mps = max(abs(weave - WEAVE_MPS), abs(capsize - CAPSIZE_MPS))
    passed = off_mps <= SPEED_TOLERANCE_MPS
    facts = {"weave_mps": weave, "capsize_mps": capsize, "speed_error_mps": off_mps}
    lines = [f"Whipple: self-stable from {weave:.12f} to {capsize:.12f} m/s, off by {off_mps:.0e}."]
    if trajectory:
        facts |= _trajectory_errors(trajectory)
        passed &= facts["step_error"] <= STEP_TOLERANCE
        lines.append(
            f"Randløv and Alstrøm: off by {facts['step_error']:.0e} in a step, "
            f"and by {facts['replay_error']:.0e} in a replay of {facts['steps']}."
        )
    lines.append("Passed." if passed else "Failed.")
    return Report(facts | {"passed": passed}, lines, passed=passed)


def eigenvalues(speed_mps: float) -> NDArray[np.complex128]:
    """Of the very equations that the Whipple bicycle is ridden by."""
    units = np.eye(4).tolist()
    slopes = [(c, d, *accelerations((a, b), (c, d), (0, 0), speed_mps)) for a, b, c, d in units]
    return np.linalg.eigvals(np.transpose(slopes)).astype(complex)


def _trajectory_errors(path: Path) -> dict[str, float]:
    """The largest difference from the authors' simulator, in one step and in a whole replay."""
    data = read_bytes(path, "trajectory", limit_mib=32)
    try:
        rows = list(csv.DictReader(data.decode("utf-8-sig").splitlines()))
        states = [Bike(*(float(row[name]) for name in THEIR_STATE)) for row in rows]
        inputs = [[float(row[name]) for name in THEIR_INPUTS] for row in rows[1:]]
        if not inputs or not (np.isfinite(states).all() and np.isfinite(inputs).all()):
            raise ValueError("it needs two rows or more, of finite numbers")
        stepped, replayed = [], states[:1]
        for state, (torque_nm, shift_m) in zip(states, inputs, strict=False):
            stepped.append(step(state, torque_nm, shift_m, 0.01))
            replayed.append(step(replayed[-1], torque_nm, shift_m, 0.01))
    except (ValueError, TypeError, KeyError, ArithmeticError, csv.Error) as error:
        cause = f"no column {error}" if isinstance(error, KeyError) else error
        remedy = f"Give UTF-8 CSV with the columns {','.join((*THEIR_INPUTS, *THEIR_STATE))}"
        raise InputError(path, f"this is not a bicycle's trajectory ({cause})", remedy) from None
    return {
        "steps": len(inputs),
        "step_error": float(np.abs(np.subtract(stepped, states[1:])).max()),
        "replay_error": float(np.abs(np.subtract(replayed, states)).max()),
    }

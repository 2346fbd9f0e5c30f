"""Catching a CSV column in the wrong unit, sign or frame, by its range and by kinematics."""

import math
from collections.abc import Iterator

import numpy as np

from flightctl.arrays import Array
from flightctl.logs.columns import ANGLES, COLUMNS, POSITION, RATES, VELOCITY
from flightctl.logs.series import Series
from flightctl.logs.streams.common import STICK_LIMIT, Objection
from flightctl.state import CONTROLS, GRAVITY_MPS2

REMEDY = "Give the column's unit, or a scale such as -1, under [csv.columns] in the --config file"
LIMITS = {
    "roll_rad": (math.tau, "degrees"),
    "pitch_rad": (math.pi / 2, "degrees"),
    **dict.fromkeys(VELOCITY, (100.0, "cm/s")),
    **dict.fromkeys(RATES, (20.0, "degrees a second")),
    **dict.fromkeys(CONTROLS, (STICK_LIMIT, "µs or per cent")),
}
WINDOW_S, FEWEST_WINDOWS = 0.3, 9
# The least change in a window that stands clear of an estimator's drift.
CLEAR_M, CLEAR_RAD, CLEAR_MPS = 0.1, 0.02, 0.2
AGREEMENT = 0.7, 1.4
TILT_AGREEMENT = -0.4, 2.5  # Wide, for drag may cancel the tilt. Feet would give 3.3.


def doubts(series: list[Series]) -> Iterator[Objection]:
    """About the state's four streams and the sticks, the most basic first."""
    columns = (column for one in series for column in one.values.T)
    for name, values in zip(COLUMNS[1:], columns, strict=True):
        limit, likely = LIMITS.get(name, (math.inf, ""))
        if len(values) and (reach := np.percentile(np.abs(values), 95)) > limit:
            yield Objection(f"{name} reaches {reach:.4g}, so it may be in {likely}", REMEDY)
    if all(len(one.time_s) > 1 for one in series[:4]):
        yield from _kinematic_doubts(*series[:4])


def _kinematic_doubts(
    position: Series, angles: Series, velocity: Series, rates: Series
) -> Iterator[Objection]:
    angles = angles.unwrapped()
    roll, pitch, yaw = angles.at(rates.time_s).T
    p, q, r = rates.values.T
    turn = (q * np.sin(roll) + r * np.cos(roll)) / np.cos(pitch)
    euler_rates = p + turn * np.sin(pitch), q * np.cos(roll) - r * np.sin(roll), turn
    # North and east, as one complex number. Trim holds a steady tilt, which accelerates nothing.
    tilt = np.sin(np.median(pitch) - pitch) + 1j * np.sin(roll - np.median(roll))
    push_mps2 = GRAVITY_MPS2 * tilt * np.exp(1j * yaw)

    def of_rates(*columns: Array) -> Series:
        return rates._replace(values=np.column_stack(columns))

    relations = (
        (POSITION, position, VELOCITY, velocity, CLEAR_M, AGREEMENT),
        (ANGLES, angles, RATES, of_rates(*euler_rates), CLEAR_RAD, AGREEMENT),
        (
            VELOCITY[:2],
            velocity,
            ("the tilt", "the tilt"),
            of_rates(push_mps2.real, push_mps2.imag),
            CLEAR_MPS,
            TILT_AGREEMENT,
        ),
    )
    times_s = rates.time_s[:: max(1, round(WINDOW_S / rates.period_s))]
    for names, series, sources, derivative, clear, (low, high) in relations:
        seen, due = (np.diff(one.at(times_s), axis=0) for one in (series, derivative.integral()))
        for axis, (name, source) in enumerate(zip(names, sources, strict=True)):
            ratio = _ratio(seen[:, axis], due[:, axis], clear)
            if ratio is not None and not low < ratio < high:
                cause = f"{name} changes by {ratio:.2g} times what {source} implies"
                yield Objection(f"{cause}, so a unit, sign or axis may be wrong", REMEDY)


def _ratio(seen: Array, due: Array, clear: float) -> float | None:
    """Over the liveliest fifth of the windows, by medians, which a glitch hardly moves."""
    lively = np.argsort(-np.abs(seen) - np.abs(due))[: max(len(seen) // 5, FEWEST_WINDOWS)]
    seen, due = seen[lively], due[lively]
    if len(seen) < FEWEST_WINDOWS or np.median(np.maximum(np.abs(seen), np.abs(due))) < clear:
        return None
    return float(np.median(np.where(due < 0, -seen, seen)) / max(np.median(np.abs(due)), 1e-9))

"""How well a path was flown, by the simulator's truth. This shares nothing with the guidance."""

from dataclasses import dataclass

import numpy as np

from flightctl.arrays import Array, Indices
from flightctl.logs.series import rms
from flightctl.paths.geometry import TURN_M
from flightctl.paths.plan import Plan
from flightctl.paths.timing import runs_of
from flightctl.state import RATE_HZ, STEP_S

SETTLE_S = 10.0
CORNER_M, CORNER_RAD, STILL_MPS = 0.3, np.radians(15), 0.3
MOST_POINTS, MOST_SAMPLES = 600, 3000


@dataclass(frozen=True)
class Score:
    """A hover counts from the time to settle, and a figure from engagement to its last corner."""

    poses: Array  # Forward, right, down and heading, from the pose at engagement.
    ideal: Array  # For each, the nearest on the path.
    stick_rates_per_s: Array  # RMS.
    completed: bool  # Every corner was passed in order, with every turn made.
    duration_s: float

    @property
    def error_m(self) -> float:
        return float(np.sqrt(((self.poses - self.ideal)[:, :3] ** 2).sum(axis=1).mean()))

    @property
    def heading_error_deg(self) -> float:
        return float(np.degrees(rms((self.poses - self.ideal)[:, 3])))


def score(plan: Plan, poses_ned: Array, sticks: Array, size: float = 1.0) -> Score | None:
    """`poses_ned` holds a position and heading for each step from engagement."""
    first = 0 if plan.leg else round(SETTLE_S * RATE_HZ)
    if len(poses_ned) < first + 3:
        return None
    poses = poses_ned - poses_ned[0]
    poses[:, 3] = np.unwrap(poses[:, 3])
    if plan.forward == "nose":
        level = (poses[:, 0] + 1j * poses[:, 1]) * np.exp(-1j * poses_ned[0, 3])
        poses[:, 0], poses[:, 1] = level.real, level.imag
    path, corners = ideal_path(plan)
    end = _last_corner(poses, corners, size * CORNER_M) if len(corners) else len(poses)
    counted = np.s_[first : max(end or len(poses), first + 3)]
    rates = rms(np.diff(sticks[counted], axis=0)) / STEP_S
    shown = poses[counted][:: len(poses[counted]) // MOST_SAMPLES + 1]
    ideal = _nearest_in_order(shown, path)
    return Score(shown, ideal, rates, end is not None, counted.stop * STEP_S)


def ideal_path(plan: Plan) -> tuple[Array, Array]:
    """Poses along it, and those at which it stops."""
    runs = runs_of(plan)
    total_m = sum(curve.length_m for run in runs for curve in run.curves)
    poses, corners = [(0.0, 0.0, 0.0, 0.0)] * 2, []
    for run in runs:
        for curve in run.curves:
            count = 2 + int(MOST_POINTS * curve.length_m / (total_m or 1.0))
            points = map(curve.at, np.linspace(0, curve.length_m, count))
            poses += [(*point.position_m, point.heading_rad) for point in points]
        corners.append(poses[-1])
    return np.array(poses), np.array(corners)


def _last_corner(poses: Array, corners: Array, tolerance_m: float) -> int | None:
    """The step at which the aircraft stands at the last corner, having passed all the others."""
    speeds_mps = np.linalg.norm(np.gradient(poses[:, :3], STEP_S, axis=0), axis=1)
    step = 0
    for i, corner in enumerate(corners, 1):
        miss = poses[step:] - corner
        there = (np.linalg.norm(miss[:, :3], axis=1) < tolerance_m) & (abs(miss[:, 3]) < CORNER_RAD)
        if i == len(corners):
            there &= speeds_mps[step:] < STILL_MPS
        if not there.any():
            return None
        step += int(there.argmax())
    return step


def _nearest_in_order(poses: Array, path: Array) -> Array:
    """The points of the path, never going back along it, that are nearest to the poses in all."""
    scale = np.array([1.0, 1.0, 1.0, TURN_M])
    starts, spans = path[:-1] * scale, np.diff(path, axis=0) * scale
    lengths2 = (spans**2).sum(axis=1) + 1e-18

    def feet(pose: Array, segments: Indices | slice) -> Array:
        away = pose * scale - starts[segments]
        share = np.einsum("ij,ij->i", away, spans[segments]) / lengths2[segments]
        foot: Array = starts[segments] + share.clip(0, 1)[:, None] * spans[segments]
        return foot

    totals = np.zeros((len(poses) + 1, len(starts)), np.float32)
    for i, pose in enumerate(poses):
        miss = feet(pose, np.s_[:]) - pose * scale
        totals[i + 1] = np.minimum.accumulate(totals[i]) + np.einsum("ij,ij->i", miss, miss)
    chosen, last = np.zeros(len(poses), np.intp), len(starts) - 1
    for i in reversed(range(len(poses))):
        chosen[i] = last = int(totals[i + 1, : last + 1].argmin())
    nearest: Array = feet(poses, chosen) / scale
    return nearest

"""From a timed path to a setpoint. Plain Python that flies, and that is compiled for training.

Everything is in the path's own axes, and times are in steps from the path's first row.
"""

from typing import NamedTuple

from flightctl.control.setpoint import Heading, Setpoint, heading_error_rad, turned
from flightctl.maths import Vector, clamp, dot, scale, sqrt, subtract
from flightctl.model.predict import Table
from flightctl.paths.geometry import TURN_M
from flightctl.state import RATE_HZ, STEP_S

PREVIEW_STEPS = 10.0
MOST_ADVANCE_STEPS = 3.0  # Of the projection, in one step.
MOST_LEAD_STEPS = 25.0
PULL_MPS = 0.1  # Where the path is slower than this, the projection follows the clock instead.
SLACK_S = 0.2  # A moving setpoint may be this much further ahead before it waits.
PACE_SHARE = 0.1
LONGEST_Z_DELAY_S = 1.5


class Row(NamedTuple):
    """The path at one moment."""

    position_m: Vector
    velocity_mps: Vector
    acceleration_mps2: Vector
    heading: Heading
    turn_radps: float
    slant: Vector  # The depth gained on slanted legs alone, and its two derivatives.
    progress_m: float


POSITION, VELOCITY, ACCELERATION = slice(0, 3), slice(3, 6), slice(6, 9)  # In a flat Row.
TURN, PROGRESS = 11, 15


class Track(NamedTuple):
    rows: Table  # Each a flat Row.
    first: float
    last: float
    nose: Heading  # Added to the path's heading.


class Guidance(NamedTuple):
    z_delay_s: float  # Height answers faster than position, so on a slant its setpoint is late.
    slack_m: float  # How far the aircraft may be from the setpoint before that waits for it.


class Progress(NamedTuple):
    clock: float  # Of the setpoint.
    projection: float
    pace: float  # The clock's rate, from 0 to 1.


class Offsets(NamedTuple):
    """Where the aircraft is."""

    off_path_m2: float
    off_heading_rad2: float
    off_setpoint_m2: float  # From where the clock says, heading included.
    progress_m: float  # Of its projection.
    due: Row  # Where the clock says.


def start_of(track: Track) -> Progress:
    return Progress(track.first, track.first, 1.0 + 0.0 * track.first)


def row_at(track: Track, step: float) -> Row:
    r, since_s = _flat_at(track, step)
    angle = r[11] * since_s
    return Row(
        (r[0] + r[3] * since_s, r[1] + r[4] * since_s, r[2] + r[5] * since_s),
        (r[3] + r[6] * since_s, r[4] + r[7] * since_s, r[5] + r[8] * since_s),
        (r[6], r[7], r[8]),
        turned((r[9] - r[10] * angle, r[10] + r[9] * angle), track.nose),
        r[11],
        _slant(r, since_s),
        r[15],
    )


def setpoint_of(track: Track, guidance: Guidance, progress: Progress) -> Setpoint:
    now, pace = row_at(track, progress.clock), progress.pace
    coming, _ = _flat_at(track, progress.clock + PREVIEW_STEPS)
    delay_steps = clamp(guidance.z_delay_s, LONGEST_Z_DELAY_S) * RATE_HZ
    earlier, since_s = _flat_at(track, progress.clock - delay_steps)
    late = subtract(_slant(earlier, since_s), now.slant)
    return Setpoint(
        _lowered(now.position_m, late[0], 1.0),
        _lowered(now.velocity_mps, late[1], pace),
        _lowered(now.acceleration_mps2, late[2], pace * pace),
        _lowered((coming[6], coming[7], coming[8]), late[2], pace * pace),
        now.heading,
        now.turn_radps * pace,
        coming[TURN] * pace,
    )


def project(
    track: Track, progress: Progress, position_m: Vector, heading: Heading
) -> tuple[float, Offsets]:
    """Move the projection a little way forwards, to where the path passes closest.

    It never searches, so it takes constant time and cannot jump to a leg that crosses or retraces
    this one. Heading counts as a fourth dimension, which carries it through a pirouette.
    """
    near = row_at(track, progress.projection)
    away, astray = _offset(near, position_m, heading)
    twist_mps, pull = TURN_M * near.turn_radps, PULL_MPS * PULL_MPS
    along = dot(away, near.velocity_mps) + TURN_M * astray * twist_mps
    along += pull * (progress.clock - progress.projection) * STEP_S
    ahead = (
        RATE_HZ * along / (dot(near.velocity_mps, near.velocity_mps) + twist_mps * twist_mps + pull)
    )
    room = min(MOST_ADVANCE_STEPS, progress.clock + MOST_LEAD_STEPS - progress.projection)
    ahead = max(0.0 * room, min(room, ahead))
    away = subtract(away, scale(near.velocity_mps, ahead * STEP_S))
    astray -= near.turn_radps * ahead * STEP_S
    off_path, off_heading = dot(away, away), astray * astray

    # Where the aircraft has cut a corner, the setpoint's place is the nearer, and takes over.
    due = row_at(track, progress.clock)
    away, astray = _offset(due, position_m, heading)
    off_setpoint = dot(away, away) + TURN_M * TURN_M * astray * astray
    nearer = off_setpoint < off_path + TURN_M * TURN_M * off_heading
    off_path += nearer * (dot(away, away) - off_path)
    off_heading += nearer * (astray * astray - off_heading)
    projection = progress.projection + ahead
    projection += nearer * max(0.0 * room, progress.clock - projection)
    return projection, Offsets(off_path, off_heading, off_setpoint, near.progress_m, due)


def next_progress(
    track: Track, guidance: Guidance, progress: Progress, projection: float, offsets: Offsets
) -> Progress:
    """The clock slows, and stops, while the aircraft is behind the setpoint or off the path."""
    now, (near, _) = offsets.due, _flat_at(track, projection)
    lead_m = max(now.progress_m - near[PROGRESS], 0.0)
    gap_m = sqrt(lead_m * lead_m + offsets.off_path_m2 + TURN_M * TURN_M * offsets.off_heading_rad2)
    twist_mps = TURN_M * now.turn_radps
    slack_m = guidance.slack_m + SLACK_S * sqrt(
        dot(now.velocity_mps, now.velocity_mps) + twist_mps * twist_mps
    )
    wanted = max(0.0 * gap_m, min(2.0 - min(gap_m, sqrt(offsets.off_setpoint_m2)) / slack_m, 1.0))
    pace = progress.pace + PACE_SHARE * (wanted - progress.pace)
    return Progress(min(track.last, progress.clock + pace), projection, pace)


def _offset(row: Row, position_m: Vector, heading: Heading) -> tuple[Vector, float]:
    return subtract(position_m, row.position_m), heading_error_rad(heading, row.heading)


def _flat_at(track: Track, step: float) -> tuple[Table, float]:
    """The last flat Row before this step, and the time since."""
    step = max(track.first, min(track.last, step))
    whole = int(step)
    return track.rows[whole], (step - whole) * STEP_S


def _slant(r: Table, since_s: float) -> Vector:
    return r[12] + r[13] * since_s, r[13] + r[14] * since_s, r[14]


def _lowered(vector: Vector, down: float, factor: float) -> Vector:
    return vector[0] * factor, vector[1] * factor, (vector[2] + down) * factor

"""Reading telemetry logs, in MAVLink 1 or 2.

The file's own times come from a wall clock and are ignored: the framer passes over them as noise.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.arrays import Array
from flightctl.errors import InputError
from flightctl.link import ardupilot
from flightctl.link.framer import Frame, scan
from flightctl.link.messages import AUTOPILOT_COMPONENT
from flightctl.logs.streams import Objection, Phase, Series, Streams
from flightctl.logs.suitability import GIVE_A_LOG, refusal
from flightctl.logs.vehicles import other_by_type
from flightctl.settings import Settings

HEARTBEAT, PARAM_VALUE = mavlink.MAVLINK_MSG_ID_HEARTBEAT, mavlink.MAVLINK_MSG_ID_PARAM_VALUE
WANTED = {*ardupilot.STREAMS, HEARTBEAT, PARAM_VALUE}
LONGEST_HEARTBEAT_GAP_S = 3.5
REBOOT_GAP_S = 10.0
RATE_REMEDY = "Log the flight with `flightctl record`, which asks for each at 50 Hz, and with GPS"
FROM_PX4 = Objection("this tlog is from PX4", "Give the .ulg from the autopilot's card")


def read_tlog(path: Path, data: bytes, settings: Settings) -> Streams:
    frames = _autopilot_frames(path, data, settings.autopilot_system)
    ids = np.array([frame.message_id for frame in frames])
    time_s = _times_s(frames, np.isin(ids, ardupilot.STREAMS))

    def series(message_id: int, *fields: str) -> Series:
        message, rows = mavlink.mavlink_map[message_id], np.flatnonzero(ids == message_id)
        table = _table(message, [frames[row] for row in rows])
        with np.errstate(invalid="ignore"):  # A logged NaN is dropped later.
            values = np.column_stack([table[name] for name in fields]).astype(float)
        return Series(message.msgname, time_s[rows], values)

    attitude, position, channels = ardupilot.STREAMS
    pulses = series(channels, *(f"chan{channel}_raw" for channel in settings.channels.sticks))
    beats = [(time_s[row], frames[row].decode()) for row in np.flatnonzero(ids == HEARTBEAT)]
    other_vehicle = other_by_type(beats[0][1].type) if beats else ""
    if any(beat.autopilot == mavlink.MAV_AUTOPILOT_PX4 for _, beat in beats):
        raise refusal(path, other_vehicle, [FROM_PX4])
    values = (frames[row].decode() for row in np.flatnonzero(ids == PARAM_VALUE))
    return Streams(
        position_ned_m=series(position, "x", "y", "z"),
        angles_rad=series(attitude, "roll", "pitch", "yaw"),
        velocity_ned_mps=series(position, "vx", "vy", "vz"),
        rates_body_radps=series(attitude, "rollspeed", "pitchspeed", "yawspeed"),
        sticks=pulses._replace(values=sticks_of(pulses.values)),
        phases=_phases(beats, np.max(time_s)),
        parameters={value.param_id: value.param_value for value in values},
        other_vehicle=other_vehicle,
        rate_remedy=RATE_REMEDY,
    )


def sticks_of(pulses_us: Array) -> Array:
    """Stick positions, with NaN where the receiver gave none."""
    valid = (pulses_us >= ardupilot.VALID_US.start) & (pulses_us < ardupilot.VALID_US.stop)
    return np.where(valid, (pulses_us - ardupilot.CENTRE_US) / ardupilot.UNIT_US, np.nan)


def _autopilot_frames(path: Path, data: bytes, system: int) -> list[Frame]:
    frames, _ = scan(data, WANTED, whole=True)
    senders = Counter(frame.system for frame in frames if frame.component == AUTOPILOT_COMPONENT)
    if not senders:
        cause = "this is not a telemetry log: it holds no MAVLink from an autopilot"
        raise InputError(path, cause, GIVE_A_LOG)
    if system not in senders:
        if len(senders) > 1:
            cause = f"it holds the systems {sorted(senders)}, but not {system}"
            raise InputError(path, cause, "Set autopilot_system in the --config file")
        (system,) = senders
    return [f for f in frames if (f.system, f.component) == (system, AUTOPILOT_COMPONENT)]


def _table(message: type[mavlink.MAVLink_message], frames: Sequence[Frame]) -> NDArray[np.void]:
    """All payloads of one message without array fields, decoded at once."""
    layout = message.unpacker
    codes = (f"<{code}" for code in layout.format[1:])
    rows = b"".join(frame.payload[: layout.size].ljust(layout.size, b"\0") for frame in frames)
    return np.frombuffer(rows, np.dtype(list(zip(message.ordered_fieldnames, codes, strict=True))))


def _times_s(frames: list[Frame], stamped: NDArray[np.bool_]) -> Array:
    """The sender's time of each frame, running on through a wrap and leaving a gap at a reboot."""
    rows = np.flatnonzero(stamped)
    if not len(rows):
        return np.zeros(len(frames))
    stamps_ms = np.array([int.from_bytes(frames[row].payload[:4], "little") for row in rows])
    steps_s = ((np.diff(stamps_ms) + 2**31) % 2**32 - 2**31) / 1000
    steps_s[steps_s < -1.0] = REBOOT_GAP_S
    time_s = stamps_ms[0] / 1000 + np.concatenate([[0.0], np.cumsum(steps_s)])
    # A frame without a stamp takes that of the one before it.
    latest: Array = time_s.round(3)[np.maximum(np.cumsum(stamped) - 1, 0)]
    return latest


def _phases(
    beats: list[tuple[float, mavlink.MAVLink_heartbeat_message]], end_s: float
) -> list[Phase]:
    """Only between two heartbeats that agree is the mode known, and just after the last one."""
    marks = [(t, (ardupilot.mode_name(b.custom_mode), ardupilot.is_flying(b))) for t, b in beats]
    marks += [(min(end_s, time_s + 1.0), status) for time_s, status in marks[-1:]]
    spans = [
        (start_s, stop_s, status if status == later and known else None)
        for (start_s, status), (stop_s, later) in pairwise(marks)
        for known in [stop_s - start_s <= LONGEST_HEARTBEAT_GAP_S]
    ]
    runs = ((status, list(run)) for status, run in groupby(spans, key=lambda span: span[2]))
    return [Phase(run[0][0], run[-1][1], *status) for status, run in runs if status]

"""The streams of a telemetry log, on the autopilot's own clock."""

from dataclasses import replace
from functools import cache
from itertools import groupby, pairwise

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.errors import InputError
from flightctl.link import ardupilot
from flightctl.logs.formats.tlog import Tlog
from flightctl.logs.series import Series, angles_in
from flightctl.logs.streams.common import Objection, Phase, Streams, sticks_of
from flightctl.logs.streams.suitability import GIVE_A_LOG, refusal
from flightctl.logs.streams.vehicles import mode_name_of, other_by_type
from flightctl.maths import rotation_of, to_world
from flightctl.safety.monitors import HEARTBEAT_LIFE_S
from flightctl.settings import Settings

RATE_REMEDY = "Log the flight with `flightctl record`, which asks for each at 50 Hz, and with GPS"
FROM_PX4 = Objection("this tlog is from PX4", "Give the .ulg from the autopilot's card")
NOT_A_TLOG = "this is not a telemetry log: it holds no MAVLink from an autopilot"


def tlog_streams(log: Tlog, settings: Settings) -> Streams:
    attitude = log.series("ATTITUDE", "roll", "pitch", "yaw", "rollspeed", "pitchspeed", "yawspeed")
    position = log.series("LOCAL_POSITION_NED", "x", "y", "z", "vx", "vy", "vz")
    pulses = log.series("RC_CHANNELS", *(f"chan{one}_raw" for one in settings.channels.sticks))
    beats = log.series(
        "HEARTBEAT", "type", "autopilot", "base_mode", "custom_mode", "system_status"
    )
    other_vehicle = other_by_type(int(beats.values[0, 0])) if len(beats.time_s) else ""
    px4 = mavlink.MAV_AUTOPILOT_PX4 in beats.values[:, 1]
    refused = refusal(log.path, other_vehicle, [FROM_PX4]) if px4 else None
    if all("@" in name for name in log):
        refused = InputError(log.path, NOT_A_TLOG, GIVE_A_LOG)
    values = log.get("PARAM_VALUE", {})
    pairs = (values[field].tolist() for field in ("param_id", "param_value") if values)
    streams = Streams(
        position_ned_m=position.columns(0, 1, 2),
        angles_rad=attitude.columns(0, 1, 2),
        velocity_ned_mps=position.columns(3, 4, 5),
        rates_body_radps=attitude.columns(3, 4, 5),
        sticks=sticks_of(pulses),
        phases=_phases(beats, log.time_s.max(initial=-np.inf)),
        parameters=dict(zip(*pairs, strict=True)),
        other_vehicle=other_vehicle,
        rate_remedy=RATE_REMEDY,
        autopilot="px4" if px4 else "ardupilot",
        refusal=refused,
    )
    return _of_px4(log, streams) if px4 and "ODOMETRY" in log else streams


def _of_px4(log: Tlog, streams: Streams) -> Streams:
    """What `fly` asks of it. Its velocity may be in the body's axes."""
    table = log["ODOMETRY"]
    quaternions = Series("ODOMETRY", table["time_s"], table["q"].astype(float))
    velocity = log.series("ODOMETRY", "vx", "vy", "vz")
    body = table["child_frame_id"] == mavlink.MAV_FRAME_BODY_FRD
    rotation = rotation_of(tuple(quaternions.values[body].T))
    velocity.values[body] = np.transpose(to_world(rotation, tuple(velocity.values[body].T)))
    sticks = log.series("MANUAL_CONTROL", "y", "x", "z", "r")
    return replace(
        streams,
        position_ned_m=log.series("ODOMETRY", "x", "y", "z"),
        angles_rad=angles_in(quaternions),
        velocity_ned_mps=velocity,
        rates_body_radps=log.series("ODOMETRY", "rollspeed", "pitchspeed", "yawspeed"),
        sticks=sticks._replace(values=(sticks.values - (0, 0, 500, 0)) / (1000, 1000, 500, 1000)),
    )


@cache
def _status(*fields: int) -> tuple[str, bool]:
    beat = mavlink.MAVLink_heartbeat_message(*fields, 3)
    armed = bool(beat.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)
    return mode_name_of(beat), ardupilot.is_flying(armed, beat.system_status)


def _phases(beats: Series, end_s: float) -> list[Phase]:
    """Only between two heartbeats that agree is the mode known, and just after the last one."""
    statuses = (_status(*fields) for fields in beats.values.astype(int).tolist())
    marks = list(zip(beats.time_s.tolist(), statuses, strict=True))
    marks += [(min(end_s, time_s + 1.0), status) for time_s, status in marks[-1:]]
    spans = [
        (start_s, stop_s, status == later and stop_s - start_s <= HEARTBEAT_LIFE_S and status)
        for (start_s, status), (stop_s, later) in pairwise(marks)
    ]
    runs = ((status, list(run)) for status, run in groupby(spans, key=lambda span: span[2]))
    return [Phase(run[0][0], run[-1][1], *status) for status, run in runs if status]

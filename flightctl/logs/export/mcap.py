"""A log as MCAP: every message as JSON, and Foxglove's schemas for its 3D, map and log panels."""

import heapq
import io
import math
import re
from collections.abc import Callable, Iterator
from itertools import chain, repeat
from typing import Any

import msgspec
import numpy as np
from mcap.writer import Writer

from flightctl.logs.formats.log import Table
from flightctl.logs.formats.tlog import Tlog
from flightctl.logs.overview import Overview
from flightctl.logs.sources import GROUPS, SITE
from flightctl.state import attitude_of

Message = dict[str, Any]
Timed = Iterator[tuple[int, Message]]  # By nanoseconds, in order.
BATCH = 2**9
LATEST_S = 2**32 - 1
TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}
INFO, WARNING = 2, 3  # Foxglove's LogLevel.


def mcap_of(overview: Overview) -> bytes:
    file = io.BytesIO()
    writer = Writer(file)
    writer.start(library="flightctl")
    channels = []
    for topic, kind, timed in _topics(overview):
        if first := next(timed, None):
            schema = msgspec.json.encode({"title": kind, **_schema(first[1])})
            channel = writer.register_channel(
                topic, "json", writer.register_schema(kind, "jsonschema", schema)
            )
            channels.append(zip(chain([first], timed), repeat(channel)))
    encode = msgspec.json.Encoder().encode
    for (time_ns, message), channel in heapq.merge(*channels, key=lambda one: one[0][0]):
        writer.add_message(channel, time_ns, encode(message), time_ns)
    writer.finish()  # type: ignore[no-untyped-call]
    return file.getvalue()


def _topics(overview: Overview) -> Iterator[tuple[str, str, Timed]]:
    log, groups = overview.log, overview.groups
    epoch_s = max(log.logged_s()[0] - log.time_s[0], 0.0) if isinstance(log, Tlog) else 0.0
    epoch_s = epoch_s if epoch_s < LATEST_S else 0.0

    def timed(table: Table) -> Timed:
        order = np.argsort(table["time_s"], kind="stable")
        names = [re.sub(r"\W+", "_", name).strip("_") for name in table]
        for rows in np.split(order, range(BATCH, len(order), BATCH)):
            seconds = np.nan_to_num(table["time_s"][rows] + epoch_s).clip(0, LATEST_S)
            values = zip(*(column[rows].tolist() for column in table.values()), strict=True)
            messages = (dict(zip(names, row, strict=True)) for row in values)
            yield from zip((seconds * 1e9).astype(int).tolist(), messages, strict=True)

    def stamped(table: Table, make: Callable[[Message], Message]) -> Timed:
        for time_ns, row in timed(table):
            stamp = dict(zip(("sec", "nsec"), divmod(time_ns, 10**9), strict=True))
            yield time_ns, {"timestamp": stamp, **make(row)}

    tables = {
        name: {"time_s": one.time_s, **dict(zip(GROUPS[name], one.values.T, strict=True))}
        for name, one in groups.items()
    }
    for prefix, named in ("flight", tables), ("log", log):
        for name, table in named.items():
            word = re.sub(r"\W", "_", name)
            yield f"/{prefix}/{word}", f"{prefix}.{word}", timed(table)
    if "position" in groups and (attitude := groups.get("attitude")):
        angles = attitude.held_at(groups["position"].time_s).T
        poses = tables["position"] | dict(zip(GROUPS["attitude"], angles, strict=True))
        yield "/tf", "foxglove.FrameTransform", stamped(poses, _transform)
    if SITE in groups:
        yield "/location", "foxglove.LocationFix", stamped(tables[SITE], _location)
    if texts := overview.texts:
        table = dict(zip(texts[0]._fields, map(np.array, zip(*texts, strict=True)), strict=True))
        yield "/texts", "foxglove.Log", stamped(table, _line)


def _transform(row: Message) -> Message:
    """Foxglove's world is east, north and up, and its body forward, left and up."""
    turn = attitude_of(row["roll_rad"], -row["pitch_rad"], math.pi / 2 - row["yaw_rad"])
    return {
        "parent_frame_id": "world",
        "child_frame_id": "aircraft",
        "translation": {"x": row["east_m"], "y": row["north_m"], "z": -row["down_m"]},
        "rotation": dict(zip("wxyz", turn, strict=True)),
    }


def _location(row: Message) -> Message:
    place = {name.partition("_")[0]: row[name] for name in GROUPS[SITE]}
    unknown = {"position_covariance": [0.0] * 9, "position_covariance_type": 0}
    return {"frame_id": "aircraft", **place, **unknown}


def _line(row: Message) -> Message:
    level = WARNING if row["warns"] else INFO
    return {"level": level, "message": row["text"], "name": row["source"], "file": "", "line": 0}


def _schema(value: object) -> Message:
    if isinstance(value, dict):
        return {"type": "object", "properties": {k: _schema(v) for k, v in value.items()}}
    if isinstance(value, list):
        return {"type": "array", "items": _schema(value[0])}
    return {"type": TYPES[type(value)]}
